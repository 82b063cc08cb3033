package search

import (
	"context"
	"slices"
	"time"

	"countersign/cmd/agent/internal/trial"
)

const (
	// maxRivals is how many other edits are considered as rivals to the fix.
	maxRivals = 2
	maxLeads  = 3
	// quickTrial is how long a trial may take, and still be given to a rival or to a further lead.
	quickTrial = 1500 * time.Millisecond
)

// confirm gives an edit its trial. If it passes it becomes the fix or, if there is a doubt, a lead.
func (l *level) confirm(ctx context.Context, c *candidate) error {
	why := l.doubt(c)
	if why != "" && !l.wantsLead(c) {
		l.doubted = append(l.doubted, c)
		return nil
	}
	passed, err := l.trials.run(ctx, l.Subject, c.file.Path, c.apply())
	switch {
	case passed == nil:
		for _, other := range l.menders {
			other.vetted = false
		}
	case why != "":
		l.doubted = append(l.doubted, c)
		l.addLead(c, passed, why)
	default:
		l.settle(ctx, c, passed)
	}
	return err
}

func (l *level) wantsLead(c *candidate) bool {
	isOnItsLine := func(lead Lead) bool { return lead.Path == c.file.Path && lead.Line == c.line }
	if l.depth > 1 || slices.ContainsFunc(l.result.Leads, isOnItsLine) {
		return false
	}
	hasRoom := len(l.result.Leads) < maxLeads && l.trials.hasTimeToSpare()
	return l.result.Leads == nil || hasRoom
}

func (l *level) addLead(c *candidate, passed *trial.TriedPatch, why string) {
	lead := Lead{Edit: c.export(), Why: why}
	if f := passed.Compared; f != nil {
		if effects := slices.Concat(f.Broken, f.Shown); len(effects) > 0 {
			lead.Effect = &effects[0]
		}
	}
	l.result.Leads = append(l.result.Leads, lead)
}

// leadFromUnfit makes a lead of the best edit that was not fit to propose, if there is nothing better.
func (l *level) leadFromUnfit(ctx context.Context) error {
	hasNothing := l.result.Fix == nil && l.result.Leads == nil
	if !hasNothing || l.unfit == nil || l.depth > 1 {
		return nil
	}
	passed, err := l.trials.run(ctx, l.Subject, l.unfit.file.Path, l.unfit.apply())
	if passed != nil {
		l.addLead(l.unfit, passed, l.whyUnfit)
	}
	return err
}

// settle makes an edit that has passed the fix, unless a rival that passes has milder effects.
// It notes the rivals that are not seen to do the same.
func (l *level) settle(ctx context.Context, best *candidate, passed *trial.TriedPatch) {
	var rivals []*candidate
	for _, rival := range l.menders[:min(len(l.menders), maxRivals)] {
		if rival.score() < rivalShare*best.score() {
			break
		}
		if l.trials.hasTimeToSpare() {
			tried, _ := l.trials.runInTime(ctx, l.Subject, rival.file.Path, rival.apply()) // the fix stands all the same
			if tried == nil {
				continue
			}
			if tried.Compared.IsMilderThan(passed.Compared) && rival.score() > best.score()/2 {
				best, rival = rival, best
				passed = tried
			}
		}
		rivals = append(rivals, rival)
	}
	l.result.Fix = []Edit{best.export()}
	for i, c := range rivals {
		rival := Rival{Edit: c.export()}
		isWorthARun := i == 0 && !l.trials.overran
		if isWorthARun || l.trials.hasTimeToSpare() {
			rival.Compared = l.Compare(ctx, c.file.Path, c.apply(), passed)
		}
		if !rival.Compared.Agrees() {
			l.result.Rivals = append(l.result.Rivals, rival)
		}
	}
}
