package line

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/locate/failure"
	"countersign/cmd/agent/internal/progress"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial/screen"
	"countersign/internal/phrase"
)

// How much of the evidence a prompt has, in bytes.
const (
	failureBytes = 1200
	culpritBytes = 500
	valuesBytes  = 300
)

// A round is one go at some of the suspect lines.
type round struct {
	from, to int // the ranks of its lines
	versions int // how many versions of each line are drawn at random; 0 takes just the likeliest
}

func rounds() []round { return []round{{0, 8, 0}, {8, 20, 0}, {0, 8, 3}} }

// These end a round.
var (
	errFound     = errors.New("an edit passes")
	errOutOfTime = errors.New("the budget is spent")
)

// An Engine has the model write single lines, and lets the tests choose. Each call of Drafts
// is the next round.
type Engine struct {
	Chat *chat.Chat

	gaveUp  bool            // the server does not continue a text, or the tests are flaky
	failure *testrun.Report // the failure that asker was made for
	asker   *Asker
	round   int
	tried   int // how many edits have been tried
}

// Drafts implements engine.Engine.
func (e *Engine) Drafts(ctx context.Context, task *engine.Task) iter.Seq2[engine.Draft, error] {
	return task.Offering(func(offer engine.Offer) error {
		// Nobody could agree to each of so many patches, and untried they are worthless.
		cannotTry := task.Lab.Tester.NeedsConsent() || task.Report.Status == testrun.NoTests
		isOver := e.gaveUp || task.Budget.Left(engine.LeftByLines) == 0
		isOver = isOver || task.UpdatesTests // a test has no suspect lines
		if cannotTry || isOver {
			return nil
		}
		stretches, versions := e.nextRound(task)
		if len(stretches) == 0 {
			return nil
		}
		found, err := e.ask(ctx, task, offer, stretches, versions)
		if errors.Is(err, errFound) {
			return e.offerEdit(task, offer, found)
		}
		return e.endRound(task, err)
	})
}

func (e *Engine) nextRound(task *engine.Task) (stretches []Stretch, versions int) {
	if e.failure != task.Report {
		e.failure = task.Report
		e.round = 0
		news, _ := e.Chat.FixNews() // the other engine marks it as told
		e.asker = &Asker{Failure: news + e.Chat.FixNotes() + task.Causes + task.Culprit(culpritBytes) + task.Evidence.Failure(failureBytes)}
		if task.Hint != "" {
			e.asker.Failure += "\nThe user says: " + task.Hint
		}
	}
	r := rounds()[e.round%len(rounds())]
	e.round++
	lines := Askable(task.Lines())
	return Stretches(lines[min(r.from, len(lines)):min(r.to, len(lines))]), r.versions
}

// ask goes through the stretches. It returns errFound with the first edit that passes.
func (e *Engine) ask(ctx context.Context, task *engine.Task, offer engine.Offer, stretches []Stretch, versions int) (found Edit, err error) {
	if err := e.Chat.BeginLines(len(e.asker.Failure)); err != nil {
		return found, err
	}
	defer e.countCost()
	var suspects []locate.Excerpt
	for _, s := range stretches {
		suspects = append(suspects, suspectAt(task.Evidence, s))
	}
	wait := task.Progress.Wait("asking for one line at a time")
	defer wait.Done()
	// Only the first edit shows that the server continues a text.
	showPlaces := sync.OnceFunc(func() { failure.ShowPlaces(task.Progress, slices.Compact(slices.Clone(suspects))) })
	e.asker.Model = e.Chat.Model
	e.asker.Try = func(edit Edit) error {
		showPlaces()
		e.tried++
		found = edit
		return try(ctx, task, offer, edit)
	}
	for i, s := range stretches {
		s.Values = task.Values(suspects[i], valuesBytes)
		wait.Advance(int64(i), int64(len(stretches)), fmt.Sprintf("%s:%d", s.File.Path, s.Lines[0]))
		if err := e.asker.Ask(task.Asking, s, versions); err != nil {
			return found, err
		}
	}
	err = e.asker.Finish(task.Asking)
	return found, err
}

// countCost counts a round as one call, since its many samples together cost about as much.
func (e *Engine) countCost() {
	if e.asker.Answered() {
		e.Chat.Usage.Add(chat.Usage{Calls: 1, PromptTokens: e.asker.PromptTokens, ReplyTokens: e.asker.ReplyTokens})
	}
	e.asker.PromptTokens = 0
	e.asker.ReplyTokens = 0
}

// endRound closes a round that found nothing. It returns err unless that is an expected end.
func (e *Engine) endRound(task *engine.Task, err error) error {
	switch {
	case errors.Is(err, ErrCannot), errors.Is(err, engine.ErrFlaky), err == nil && !e.asker.Answered():
		e.gaveUp = true
		return nil
	case err == nil, errors.Is(err, errOutOfTime):
		task.Progress.Step("model", fmt.Sprintf("none of its single lines passes: tried %d", e.tried))
		return nil
	}
	return err
}

func suspectAt(evidence *locate.Evidence, s Stretch) locate.Excerpt {
	for _, suspect := range evidence.Suspects() {
		holdsLine := suspect.Line <= s.Lines[0] && s.Lines[0] <= suspect.EndLine
		if suspect.Path == s.File.Path && holdsLine {
			return suspect
		}
	}
	return locate.Excerpt{}
}

// try returns errFound if the edit passes, and errOutOfTime if the budget is spent.
func try(ctx context.Context, task *engine.Task, offer engine.Offer, edit Edit) error {
	bounded, stop := task.Budget.Spend(ctx, engine.LeftByLines)
	defer stop()
	mends, err := screenEdit(bounded, task.Lab.Screener(task.Failure), edit)
	if bounded.Err() != nil {
		return cmp.Or(ctx.Err(), errOutOfTime)
	}
	if !mends {
		return err
	}
	passed, err := task.Confirm(ctx, offer, edit.Path, edit.Text)
	if passed != nil {
		return errFound
	}
	return err
}

// screenEdit reports whether an edit mends the failing tests, and breaks none of a few others.
func screenEdit(ctx context.Context, screener *screen.Screener, edit Edit) (bool, error) {
	batch := []screen.Edit{{Path: edit.Path, Before: edit.Before, After: edit.Text}}
	findings, err := screener.Screen(ctx, batch)
	if err == nil && findings[0].NeedsFresh {
		batch[0].Fresh = true
		findings, err = screener.Screen(ctx, batch)
	}
	if err != nil || findings[0].Outcome != screen.Mends {
		return false, err
	}
	effects, err := screener.Vet(ctx, batch)
	return err == nil && !effects[0].Breaks, err
}

func (e *Engine) offerEdit(task *engine.Task, offer engine.Offer, edit Edit) error {
	edited, err := task.Edited(edit.Path, edit.Text)
	if err != nil {
		return err
	}
	const reason = "The model wrote suspect lines afresh, and the tests chose this one: in %s, line %d, %s. " + phrase.CheckMeaning
	_, err = offer(engine.Draft{
		Draft: edited.Because(fmt.Sprintf(reason, edit.Path, edit.Line, edit.Summary)),
		Found: progress.Step{Kind: "model", Text: fmt.Sprintf("%s:%d: %s (tried %d)", edit.Path, edit.Line, edit.Summary, e.tried)},
	})
	return err
}
