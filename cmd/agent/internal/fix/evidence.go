package fix

import (
	"context"
	"errors"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/console"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/proposal"
)

// A Locator finds the code behind a failure, for a fix and for a question alike.
type Locator struct {
	Tester  *trial.Tester
	Guard   *trial.Guard
	Console *console.Console
}

// Locate ranks the code behind a run of one of the tester's scopes, with no patch.
func (l *Locator) Locate(ctx context.Context, scope string, failure *testrun.Report, hint string) (*locate.Evidence, error) {
	e := &evidence{traced: failure}
	if scope == trial.All { // only those tests can be traced
		var err error
		if e.traced, e.sample, err = l.Tester.Trace(ctx, draft.Draft{}, failure, true); err != nil {
			return nil, err
		}
	}
	return l.rank(ctx, e, hint), nil
}

func (l *Locator) rank(ctx context.Context, e *evidence, hint string) *locate.Evidence {
	defer l.Console.Wait("ranking the suspects").Done()
	options := locate.Options{Hint: hint, Editable: l.Guard.Editable, Passing: e.sample, Culprit: e.culprit, Patched: map[string]string{}}
	for _, file := range e.patch.Files() {
		options.Patched[file.Path] = file.NewText
	}
	return locate.Gather(ctx, l.Guard.Workspace, e.traced, options)
}

// RunFor runs the tests that a question is about: the goal, or else the test that
// it names, or else all.
func (l *Locator) RunFor(ctx context.Context, question string) (*testrun.Report, error) {
	if l.Tester.Goal.Named() {
		base, err := l.Tester.RunGoal(ctx, nil)
		if err != nil {
			return nil, err
		}
		return base.Failure, nil
	}
	suite, err := l.Tester.Suite(trial.All)
	if err != nil {
		return nil, err
	}
	for _, name := range testNamesIn(question) {
		if found, err := suite.Select(ctx, name); err != nil || !found.Declared {
			continue
		}
		report, err := l.Tester.Run(ctx, trial.All, name)
		if _, unknown := errors.AsType[*trial.UnknownTestError](err); !unknown {
			return report, err
		}
	}
	return l.Tester.Run(ctx, trial.All, "")
}

// testNamesIn returns the parts of a question that may name a test: what stands in
// quotes, and words that have more to them than "test".
func testNamesIn(question string) (names []string) {
	const most = 3
	for _, quote := range []string{"`", `"`} {
		parts := strings.Split(question, quote)
		for i := 1; i+1 < len(parts); i += 2 {
			names = append(names, parts[i])
		}
	}
	for word := range strings.FieldsSeq(question) {
		word = strings.Trim(word, "?!.,:;()'\"`")
		lower := strings.ToLower(word)
		isPlain := slices.Contains([]string{"test", "tests", "testing", "tested", "latest", "test's"}, lower)
		if !isPlain && (strings.Contains(lower, "test") || strings.Contains(lower, ".spec.")) {
			names = append(names, word)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return strings.TrimSpace(name) == "" })
	return names[:min(len(names), most)]
}

// evidence is what is known of the failure that a draft leaves.
type evidence struct {
	*locate.Evidence
	patch   draft.Draft
	failure *testrun.Report
	traced  *testrun.Report // the same, with executed lines
	sample  []testrun.Test  // passing tests, with theirs
	culprit []locate.Change // nil for a draft, which may have moved its lines
	rough   bool            // it was gathered in a hurry, and has no executed lines
	pages   int             // how many of its pages the model has seen
}

// locate returns the best draft so far, with the suspects of what still fails.
// A first request is made in a hurry.
func (f *Fix) locate(ctx context.Context, hurry bool) (*evidence, error) {
	e := &evidence{patch: f.Tester.Unfixed(), failure: f.failure, culprit: f.culprit.Changes()}
	if best := f.Proposer.Best(); best != nil && best.Verdict == proposal.Improves {
		e.patch, e.failure, e.culprit = best.Draft, best.Report, nil
	}
	if f.evidence != nil && f.evidence.failure == e.failure && (hurry || !f.evidence.rough) {
		return f.evidence, nil
	}
	traced, sample, err := f.trace(ctx, e, hurry)
	if err != nil {
		return nil, err
	}
	hasLines := slices.ContainsFunc(traced.Tests, func(t testrun.Test) bool { return len(t.Lines) > 0 })
	if !hasLines && f.evidence != nil && f.evidence.failure == e.failure {
		f.evidence.rough = false // time has not helped
		return f.evidence, nil
	}
	e.rough, e.traced, e.sample = hurry && !hasLines, traced, sample
	e.Evidence = f.rank(ctx, e, f.Hint)
	f.noteSeen(e)
	f.evidence = e
	return e, nil
}

// trace finds the lines that the failing tests run. If that is not done in a hurry, it
// may take up to half of what is left of the budget, and else finds none.
func (f *Fix) trace(ctx context.Context, e *evidence, hurry bool) (*testrun.Report, []testrun.Test, error) {
	if hurry {
		return f.Tester.Trace(ctx, e.patch, e.failure, true)
	}
	defer f.Budget.charge()()
	bounded, cancel := context.WithTimeout(ctx, f.Budget.left(0)/2)
	defer cancel()
	traced, sample, err := f.Tester.Trace(bounded, e.patch, e.failure, false)
	if bounded.Err() != nil && ctx.Err() == nil {
		return e.failure, nil, nil
	}
	return traced, sample, err
}

func (f *Fix) noteSeen(e *evidence) {
	// A patched file was read when the draft was made, and must be as it was then.
	noted := map[string]bool{}
	for _, file := range e.patch.Files() {
		noted[file.Path] = true
	}
	for _, suspect := range e.Suspects() {
		if !noted[suspect.Path] {
			noted[suspect.Path] = true
			f.Guard.Saw(suspect.Path)
		}
	}
}
