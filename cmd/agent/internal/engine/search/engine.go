package search

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/draft/mutate"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/progress"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/phrase"
)

// An Engine is one search. It offers a tentative draft for each edit that is worth a trial,
// and then the one that passed.
type Engine struct {
	Time time.Duration // how long it may screen edits; its trials may use the rest of the budget
	// Culprit names the change that broke the goal, if the task has one.
	Culprit string

	// These hold once the drafts have ended.
	Tried   int    // how many edits were screened
	Overran bool   // a trial ended after the budget
	Leads   []Lead // if there is no fix
}

// Drafts implements engine.Engine.
func (e *Engine) Drafts(ctx context.Context, task *engine.Task) iter.Seq2[engine.Draft, error] {
	return task.Offering(func(offer engine.Offer) error {
		start := time.Now()
		found, err := e.search(ctx, task, offer)
		switch {
		case errors.Is(err, engine.ErrFlaky):
			task.Progress.Notice("not proposed: %v (%s)", err, task.Lab.Tester.Flaky()[0])
			return nil
		case err != nil:
			return err
		case found.Fix == nil:
			e.Leads = found.Leads
			sayWhyNone(task, found, time.Since(start) >= e.Time)
			return nil
		}
		fix, err := e.draftOf(task, found)
		if err == nil {
			_, err = offer(fix)
		}
		return err
	})
}

func (e *Engine) search(ctx context.Context, task *engine.Task, offer engine.Offer) (*Result, error) {
	defer task.Budget.Charge()()
	wait := task.Progress.Wait("searching")
	start := time.Now()
	defer wait.Done()
	found, err := Search(ctx, newSubject(task, offer), Options{
		Budget:      e.Time,
		TrialBudget: task.Budget.Left(0),
		Progress: func(tried, total int) {
			e.Tried = tried
			// The bar follows whichever will end the search first: the edits or the time.
			share := max(float64(tried)/float64(max(total, 1)), float64(time.Since(start))/float64(max(e.Time, 1)))
			wait.Advance(int64(1000*share), 1000, fmt.Sprintf("%d of %d edits", tried, total))
		},
	})
	if found != nil {
		e.Tried = found.Tried
		e.Overran = found.Overran
	}
	return found, err
}

// draftOf returns the task's draft with the edits that were found, and says how they were.
func (e *Engine) draftOf(task *engine.Task, found *Result) (d engine.Draft, err error) {
	d = engine.Draft{Draft: task.Draft, Author: engine.Search}
	if task.HasModelsCode {
		d.Author = engine.ModelAndSearch
	}
	var steps, sentences []string
	for _, edit := range found.Fix {
		if d.Draft, err = engine.Rewrite(task.Lab.Guard.Workspace, d.Draft, edit.Path, edit.Text); err != nil {
			return d, err
		}
		steps = append(steps, edit.String())
		sentences = append(sentences, fmt.Sprintf("in %s, line %d, %s", edit.Path, edit.Line, edit.Summary))
	}
	d.Found = progress.Step{Kind: "search", Text: fmt.Sprintf("%s (tried %d)", strings.Join(steps, "; "), found.Tried)}
	reason := "A search of small edits found that this makes the tests pass: " + strings.Join(sentences, "; and ") + "."
	if found.Fix[0].Undoes {
		reason += " It undoes your change at " + e.Culprit + "."
	}
	for _, rival := range found.Rivals {
		d.Caveats = append(d.Caveats, rival.Compared.Question(rival.String()))
	}
	d.Draft = d.Because(reason + " " + phrase.CheckMeaning)
	return d, nil
}

func (e Edit) String() string { return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Summary) }

func (l Lead) String() string {
	text := l.Edit.String() + " makes the tests pass"
	if e := l.Effect; e != nil {
		text += fmt.Sprintf(", but it also changes %s from %s to %s", e.Call, e.Before, e.After)
	}
	return text + "; not proposed, since " + l.Why
}

func sayWhyNone(task *engine.Task, found *Result, outOfTime bool) {
	if limits := limitsMet(task.Evidence); limits != nil {
		task.Progress.Notice("the search passed over some code, which a model can still change: %s", phrase.List(limits))
	}
	for _, lead := range found.Leads {
		task.Progress.Step("lead", lead.String())
	}
	line := fmt.Sprintf("no small edit passes: tried %d", found.Tried)
	if failing := task.Report.OwnFailures(); found.Leads != nil {
		line = fmt.Sprintf("no small edit is likely to be right: tried %d", found.Tried)
	} else if task.Others != nil && len(failing) > 0 {
		line = fmt.Sprintf("no small edit mends %s: tried %d", phrase.List(testrun.Names(failing)), found.Tried)
	}
	if outOfTime {
		line += fmt.Sprintf(", of %d, in its share of the budget of %s (--budget)", found.Total, task.Budget.Total)
	}
	task.Progress.Step("search", line)
}

// limitsMet names the suspects that are too large for the search.
func limitsMet(evidence *locate.Evidence) (limits []string) {
	for _, path := range evidence.TooLarge {
		limits = append(limits, path+" is too large")
	}
	for _, line := range evidence.Lines() {
		if why := mutate.Limit(line.File, line.Line); why != "" && !slices.Contains(limits, why) {
			limits = append(limits, why)
		}
	}
	return limits
}
