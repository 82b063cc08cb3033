package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/draft/mutate"
	"countersign/cmd/agent/internal/engine/search"
	"countersign/internal/phrase"
)

// search looks for small edits of the best draft that meet the goal, and files them.
func (f *Fix) search(ctx context.Context) error {
	e, err := f.locate(ctx, false)
	if err != nil {
		return err
	}
	budget := f.Budget.left(0)
	if f.culprit != nil { // the place is known, and there is a patch to fall back on
		budget = min(budget, f.Budget.Total/3)
	}
	defer f.Budget.charge()()
	wait, start := f.Console.Wait("searching"), time.Now()
	found, err := search.Search(ctx, f.subject(e), search.Options{
		Budget:      budget,
		TrialBudget: f.Budget.left(0),
		Progress: func(tried, total int) {
			f.ending.Tried = tried
			// Whichever ends the search first: the edits or the time.
			share := max(float64(tried)/float64(max(total, 1)), float64(time.Since(start))/float64(max(budget, 1)))
			wait.Progress(int64(1000*share), 1000, fmt.Sprintf("%d of %d edits,", tried, total))
		},
	})
	wait.Done()
	f.overran = found != nil && found.Overran
	switch {
	case errors.Is(err, errFlaky):
		f.Console.Notice("not proposed: %v (%s)", errFlaky, f.Tester.Flaky()[0])
		return nil
	case err != nil:
		return err
	case found.Fix != nil:
		return f.fileEdits(ctx, e, found)
	}
	f.sayLimits(e)
	if edit := found.Refused; edit != nil {
		f.Console.Notice("not proposed, since %s: %s", found.Why, describe(*edit))
	}
	line := fmt.Sprintf("no small edit passes: tried %d", found.Tried)
	if time.Since(start) >= budget {
		line += fmt.Sprintf(", of %d, in its share of the budget of %s (--budget)", found.Total, f.Budget.Total)
	}
	f.Console.Step("search", line)
	return nil
}

func describe(edit search.Edit) string {
	return fmt.Sprintf("%s:%d: %s", edit.Path, edit.Line, edit.Summary)
}

// sayLimits names the suspects that the search could not go through.
func (f *Fix) sayLimits(e *evidence) {
	var limits []string
	for _, path := range e.TooLarge {
		limits = append(limits, path+" is too large")
	}
	for _, line := range e.Lines() {
		if why := mutate.Limit(line.File, line.Line); why != "" && !slices.Contains(limits, why) {
			limits = append(limits, why)
		}
	}
	if limits != nil {
		f.Console.Notice("the search passed over some code, which a model can still change: %s", phrase.List(limits))
	}
}

func (f *Fix) fileEdits(ctx context.Context, e *evidence, found *search.Result) (err error) {
	f.ending.Tried = found.Tried
	patch, by := e.patch, origin{name: "search", searched: true}
	if len(patch.Files()) > 0 { // a model's test, or its earlier change
		by.name = f.Proposer.Name + " and the built-in search"
	}
	var steps, sentences []string
	for _, edit := range found.Fix {
		if patch, err = f.rewrite(patch, edit.Path, edit.Text); err != nil {
			return err
		}
		steps = append(steps, describe(edit))
		sentences = append(sentences, fmt.Sprintf("in %s, line %d, %s", edit.Path, edit.Line, edit.Summary))
	}
	f.Console.Step("search", fmt.Sprintf("%s (tried %d)", strings.Join(steps, "; "), found.Tried))
	reason := "A search of small edits found that this makes the tests pass: " + strings.Join(sentences, "; and ") + "."
	if found.Fix[0].Undoes {
		reason += " It undoes your change at " + f.culprit.String() + "."
		by.caveats = append(by.caveats, undoCaveat(e.culprit))
	}
	for _, rival := range found.Rivals {
		by.caveats = append(by.caveats, "another edit mends the failing tests too, so they do not settle which is right: "+describe(rival))
	}
	_, err = f.Proposer.submit(ctx, patch.Because(reason+" "+phrase.CheckMeaning), by)
	return err
}
