package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/engine/line"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/screen"
	"countersign/internal/phrase"
)

const (
	failureBytes = 1200
	culpritBytes = 500
	valuesBytes  = 300
)

// A round is one go at some of the suspect lines.
type round struct {
	from, to int // by rank
	versions int // of each line, drawn at random; 0 is just the likeliest
}

func rounds() []round { return []round{{0, 8, 0}, {8, 20, 0}, {0, 8, 3}} }

// These end a round.
var (
	errFound     = errors.New("an edit passes")
	errRoundOver = errors.New("the round's tests have used the budget")
)

// A lineAsker has the model write single lines, and lets the tests choose.
type lineAsker struct {
	*Fix
	asking context.Context

	cannot  bool
	failure *testrun.Report // that asker is for
	asker   *line.Asker
	round   int
	tried   int // edits
}

// nextRound files the first edit that passes, if any does.
func (l *lineAsker) nextRound(ctx context.Context, hurry bool) error {
	// Nobody could agree to each of so many patches, and untried they are worthless.
	if l.cannot || l.Tester.NeedsConsent() || l.Fix.failure.Status == testrun.NoTests {
		return nil
	}
	if l.Budget.left(leftByLines) == 0 {
		return nil
	}
	e, err := l.locate(ctx, hurry)
	if err != nil {
		return err
	}
	if l.failure != e.failure {
		l.failure, l.round = e.failure, 0
		l.asker = &line.Asker{Failure: e.Culprit(culpritBytes) + e.Failure(failureBytes)}
		if l.Hint != "" {
			l.asker.Failure += "\nThe user says: " + l.Hint
		}
	}
	r, lines := rounds()[l.round%len(rounds())], line.Askable(e.Lines())
	l.round++
	if lines = lines[min(r.from, len(lines)):min(r.to, len(lines))]; len(lines) == 0 {
		return nil
	}
	return l.ask(ctx, e, line.Stretches(lines), r.versions)
}

func (l *lineAsker) ask(ctx context.Context, e *evidence, stretches []line.Stretch, versions int) error {
	var suspects []locate.Excerpt
	for _, s := range stretches {
		suspects = append(suspects, suspectAt(e, s))
	}
	wait := l.Console.Wait("asking for one line at a time")
	defer wait.Done()
	var found line.Edit
	shown := false
	trier := l.subject(e)
	l.asker.Try = func(edit line.Edit) error {
		if l.tried++; !shown {
			// Only now is it known that the server continues a text.
			chat.ShowPlaces(l.Console, slices.Compact(slices.Clone(suspects)))
			shown = true
		}
		found = edit
		return trier.tryLine(ctx, edit)
	}
	err := l.Model.AskByLine(l.asker, func() (err error) {
		for i := 0; i < len(stretches) && err == nil; i++ {
			s := stretches[i]
			s.Values = e.Values(suspects[i], valuesBytes)
			wait.Progress(int64(i), int64(len(stretches)), fmt.Sprintf("%s:%d,", s.File.Path, s.Lines[0]))
			err = l.asker.Ask(l.asking, s, versions)
		}
		if err != nil {
			return err
		}
		return l.asker.Finish(l.asking)
	})
	switch {
	case errors.Is(err, errFound):
		return l.file(ctx, e, found)
	case errors.Is(err, line.ErrCannot), err == nil && !l.asker.Answered(), errors.Is(err, errFlaky):
		l.cannot = true
		return nil
	case err == nil, errors.Is(err, errRoundOver):
		l.Console.Step("model", fmt.Sprintf("none of its single lines passes: tried %d", l.tried))
		return nil
	}
	return err
}

func suspectAt(e *evidence, s line.Stretch) locate.Excerpt {
	for _, suspect := range e.Suspects() {
		if suspect.Path == s.File.Path && suspect.Line <= s.Lines[0] && s.Lines[0] <= suspect.EndLine {
			return suspect
		}
	}
	return locate.Excerpt{}
}

// tryLine returns errFound if the edit passes, and errRoundOver if the budget is spent.
func (s subject) tryLine(ctx context.Context, line line.Edit) error {
	bounded, stop := s.fix.Budget.spend(ctx, leftByLines)
	defer stop()
	mends, err := s.screenLine(bounded, line)
	if bounded.Err() != nil {
		return cmp.Or(ctx.Err(), errRoundOver)
	}
	if !mends {
		return err
	}
	passes, err := s.Confirm(ctx, line.Path, line.Text)
	if passes {
		return errFound
	}
	return err
}

// screenLine reports whether an edit mends the failing tests, and breaks none of a few others.
func (s subject) screenLine(ctx context.Context, line line.Edit) (bool, error) {
	edit := []screen.Edit{{Path: line.Path, Before: line.Before, After: line.Text}}
	findings, err := s.Screen(ctx, edit)
	if err == nil && findings[0].NeedsFresh {
		edit[0].Fresh = true
		findings, err = s.Screen(ctx, edit)
	}
	if err != nil || findings[0].Outcome != screen.Mends {
		return false, err
	}
	effects, err := s.Vet(ctx, edit)
	return err == nil && !effects[0].Breaks, err
}

func (l *lineAsker) file(ctx context.Context, e *evidence, edit line.Edit) error {
	l.Console.Step("model", fmt.Sprintf("%s:%d: %s (tried %d)", edit.Path, edit.Line, edit.Summary, l.tried))
	patch, err := l.rewrite(e.patch, edit.Path, edit.Text)
	if err != nil {
		return err
	}
	const reason = "The model wrote suspect lines afresh, and the tests chose this one: in %s, line %d, %s. " + phrase.CheckMeaning
	_, err = l.Proposer.Submit(ctx, patch.Because(fmt.Sprintf(reason, edit.Path, edit.Line, edit.Summary)))
	return err
}
