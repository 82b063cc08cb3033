// Package expect brings what tests expect up to date with code that has changed on purpose.
//
// It puts the value that the code now gives in place of an expected literal, and has the
// runner update its snapshots. It changes nothing else, so no assertion is removed or
// loosened, and no input changes. A test that ends in an error is left as it is. An edit is
// kept only if a run shows that the test gets past that check.
package expect

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/progress"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/phrase"
	"countersign/internal/safetext"
)

// maxRounds bounds the runs. Each round gets a test past one more of its checks.
const maxRounds = 30

// maxTries is how many literals are tried for one mismatch.
const maxTries = 3

// An Engine updates the failing tests of its task.
type Engine struct{}

// Drafts implements engine.Engine.
func (Engine) Drafts(ctx context.Context, task *engine.Task) iter.Seq2[engine.Draft, error] {
	return task.Offering(func(offer engine.Offer) error {
		u := &updater{task: task, patch: task.Draft, failing: task.Report.OwnFailures(), tries: map[string]int{}}
		if err := u.updateAll(ctx); err != nil {
			return err
		}
		updated := len(u.patch.Notes()) - len(task.Draft.Notes())
		if updated == 0 {
			return nil
		}
		_, err := offer(engine.Draft{
			Draft: u.patch.Because("Update what the tests expect, to what the code now gives."), Author: engine.Search,
			Found:   progress.Step{Kind: "expect", Text: phrase.Count(updated, "expectation") + " brought up to date"},
			Caveats: []string{"the tests now expect whatever the code gives, so check each new value"},
		})
		return err
	})
}

// An updater holds the edits that runs have borne out.
type updater struct {
	task    *engine.Task
	patch   draft.Draft
	failing []testrun.Test // with that patch
	tries   map[string]int // how many literals have been wrong, by mismatch
}

// A change is one update that is being tried.
type change struct {
	mismatch
	update
}

func (m mismatch) key() string { return fmt.Sprint(m.test.Name, m.sides) }

func (u *updater) updateAll(ctx context.Context) error {
	defer u.task.Progress.Wait("updating what the tests expect").Done()
	defer u.task.Budget.Charge()()
	all := u.failing
	if err := u.update(ctx); err != nil || u.failing == nil {
		return err
	}
	// A test that still fails may skip its clean-up, and so spoil what later tests get. Those are not out of date.
	mended := testrun.Except(all, testrun.Among(u.failing))
	if mended == nil {
		return nil
	}
	spoilt, err := u.run(ctx, u.patch, mended)
	if err != nil || testrun.Except(spoilt, testrun.Among(u.failing)) == nil {
		return err
	}
	u.patch = u.task.Draft
	clear(u.tries)
	if u.failing, err = u.run(ctx, u.patch, mended); err != nil {
		return err
	}
	return u.update(ctx)
}

func (u *updater) update(ctx context.Context) error {
	for round := 0; round < maxRounds; round++ {
		changes := u.nextChanges()
		if changes == nil {
			break
		}
		if round > 0 && u.task.Budget.Left(0) == 0 {
			u.task.Progress.Notice("the budget of %s (--budget) leaves no time to update more tests", u.task.Budget.Total)
			return nil
		}
		if err := u.try(ctx, changes); err != nil {
			return err
		}
	}
	return u.updateSnapshots(ctx)
}

// nextChanges returns the likeliest untried update for each mismatch.
func (u *updater) nextChanges() (changes []change) {
	files := map[string]*syntax.File{}
	open := func(path string) *syntax.File {
		if _, known := files[path]; !known {
			files[path] = nil
			if f, err := u.patch.Open(u.task.Lab.Guard.Workspace, path); err == nil {
				files[path] = lang.Parse(path, f.NewText)
			}
		}
		return files[path]
	}
	for _, test := range u.failing {
		for _, m := range mismatchesOf(test) {
			isTaken := func(candidate update) bool {
				return slices.ContainsFunc(changes, func(c change) bool {
					overlaps := c.literal.Lo < candidate.literal.Hi && candidate.literal.Lo < c.literal.Hi
					return c.file == candidate.file && overlaps
				})
			}
			updates := slices.DeleteFunc(updatesFor(m, open), func(candidate update) bool { return isTaken(candidate) || !u.mayMake(candidate) })
			if n := u.tries[m.key()]; n < min(len(updates), maxTries) {
				changes = append(changes, change{m, updates[n]})
			}
		}
	}
	return changes
}

// mayMake refuses a literal outside the tests, and a value that would hold on this machine only.
func (u *updater) mayMake(candidate update) bool {
	at := candidate.file.At(candidate.literal.Lo).Offset
	isInnerTest := slices.ContainsFunc(lang.Of(candidate.file.Path).TestsIn(candidate.file), func(r syntax.Range) bool { return r.Start <= at && at < r.End })
	isTest := isInnerTest || lang.IsTest(candidate.file.Path)
	guard := u.task.Lab.Guard
	if !isTest || guard.Config.Protected(candidate.file.Path) != "" {
		return false
	}
	return !slices.ContainsFunc(candidate.splices, func(s splice) bool { return strings.Contains(s.text, guard.Workspace.Dir()) })
}

// try runs the failing tests with some changes, and keeps those that hold.
func (u *updater) try(ctx context.Context, changes []change) error {
	patch := u.with(changes)
	failing, err := u.run(ctx, patch, u.failing)
	if err != nil {
		return err
	}
	var held []change
	for _, c := range changes {
		if u.holds(c, changes, failing) {
			held = append(held, c)
		} else {
			u.tries[c.key()]++
		}
	}
	if held == nil {
		return nil
	}
	if len(held) < len(changes) {
		patch = u.with(held)
		failing, err = u.run(ctx, patch, u.failing)
	}
	u.patch, u.failing = patch, failing
	return err
}

// run returns those of some tests that fail with a draft. If they do not run to their end, that is all of them.
func (u *updater) run(ctx context.Context, patch draft.Draft, tests []testrun.Test) ([]testrun.Test, error) {
	const slack = 20 * time.Second
	report, err := u.task.Lab.Tester.Screener()(ctx, patch, tests, 3*u.task.Report.Elapsed+slack)
	if err != nil {
		return nil, err
	}
	hasRun := report.Finished() || report.Status == u.task.Report.Status
	if !hasRun || len(report.Tests) == 0 {
		return tests, nil
	}
	// A case may be named after what it expects, so its name is not enough to know it by.
	passedBefore := testrun.Among(u.task.Report.With(testrun.Pass))
	return testrun.Filter(report.OwnFailures(), func(t testrun.Test) bool { return !passedBefore(t) && !u.task.MayStillFail(t) }), nil
}

// holds reports whether a test has got past the check that a change was for. It has not if that
// check fails as before, or newly fails with one of the same two values.
func (u *updater) holds(c change, all []change, failing []testrun.Test) bool {
	at := c.at
	for _, other := range all {
		for _, s := range other.splices {
			if other.file.Path == at.Path && strings.Count(other.file.Text[:s.End], "\n")+1 < c.at.Line {
				at.Line += strings.Count(s.text, "\n") - strings.Count(other.file.Text[s.Start:s.End], "\n")
			}
		}
	}
	wasFailing := testrun.Among(u.failing)
	for _, test := range failing {
		isThisTest := test.Name == c.test.Name || test.Short == c.test.Short && !wasFailing(test)
		if !isThisTest {
			continue
		}
		now := mismatchesOf(test)
		if now == nil && test.Place.Line <= c.test.Place.Line+at.Line-c.at.Line {
			return false
		}
		for _, m := range now {
			sharesSide := slices.Contains(c.sides[:], m.sides[0]) || slices.Contains(c.sides[:], m.sides[1])
			isOther := m.sides != c.sides && slices.ContainsFunc(mismatchesOf(c.test), func(old mismatch) bool { return old.sides == m.sides })
			if m.at == at && sharesSide && !isOther {
				return false
			}
		}
	}
	return true
}

// with returns the draft with some changes, and a note on each.
func (u *updater) with(changes []change) draft.Draft {
	patch := u.patch
	byFile := map[*syntax.File][]splice{}
	for _, c := range changes {
		byFile[c.file] = append(byFile[c.file], c.splices...)
		for _, s := range c.splices {
			line := strings.Count(c.file.Text[:s.Start], "\n") + 1
			patch = patch.Noting(note(fmt.Sprintf("%s:%d", c.file.Path, line), c.file.Text[s.Start:s.End], s.text))
		}
	}
	for file, splices := range byFile {
		slices.SortFunc(splices, func(a, b splice) int { return b.Start - a.Start })
		text := file.Text
		for _, s := range splices {
			text = text[:s.Start] + s.text + text[s.End:]
		}
		// A value that the file's encoding cannot hold is left out, and the run then shows that.
		patch, _ = engine.Rewrite(u.task.Lab.Guard.Workspace, patch, file.Path, text)
	}
	return patch
}

// note says what was expected at a place, and what is now. Of long values it shows where they begin to differ.
func note(place, before, after string) string {
	const shown = 120
	before, after = safetext.CutAtDifference(strings.Join(strings.Fields(before), " "), strings.Join(strings.Fields(after), " "), shown)
	return fmt.Sprintf("%s expected %s, and now expects %s", place, before, after)
}
