package search

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/cmd/agent/internal/trial/effects"
	"countersign/cmd/agent/internal/trial/screen"
	"countersign/proposal"
)

// fake is a subject on the virtual clock of synctest. By default an edit takes
// 10 ms, and changes nothing.
type fake struct {
	text    string
	lines   []int // the suspects, or else all
	cold    bool
	culprit []locate.Change
	passing []testrun.Test

	mends   func(text string) bool
	breaks  func(text string) bool // only a trial shows it
	finding func(e screen.Edit) screen.Finding
	effect  func(text string) screen.Effect
	err     error

	compared   func(text string) *effects.Finding // with the unpatched code
	difference *effects.Finding                   // between two edits

	screened, trials int
}

func has(parts ...string) func(string) bool {
	return func(text string) bool { return spec.Phrases(parts).In(text) }
}

func (f *fake) Lines() []locate.Line        { return suspects("a.py", f.text, f.lines...) }
func (f *fake) Failure() *testrun.Report    { return failure("") }
func (f *fake) Passing() []testrun.Test     { return f.passing }
func (f *fake) UnsetVariable(string) string { return "" }
func (f *fake) Culprit() []locate.Change    { return f.culprit }

func (f *fake) Pace(context.Context) screen.Pace {
	if f.cold {
		return screen.Pace{Least: 2, Most: 4}
	}
	return screen.Pace{Warm: true, Least: 8, Most: 64}
}

func (f *fake) Screen(ctx context.Context, edits []screen.Edit) ([]screen.Finding, error) {
	findings := make([]screen.Finding, len(edits))
	for i, e := range edits {
		select {
		case <-ctx.Done():
			return findings, nil
		case <-time.After(10 * time.Millisecond):
		}
		f.screened++
		findings[i].Outcome = screen.Same
		if f.finding != nil {
			findings[i] = f.finding(e)
		}
		if findings[i].Outcome == screen.Slow || findings[i].NeedsFresh {
			continue
		}
		if f.mends != nil && f.mends(e.After) {
			findings[i] = screen.Finding{Outcome: screen.Mends, Gain: 1}
		}
	}
	return findings, f.err
}

func (f *fake) Vet(_ context.Context, edits []screen.Edit) ([]screen.Effect, error) {
	effects := make([]screen.Effect, len(edits))
	for i, e := range edits {
		if f.effect != nil {
			effects[i] = f.effect(e.After)
		}
	}
	return effects, nil
}

func (f *fake) Confirm(_ context.Context, _, text string) (*trial.TriedPatch, error) {
	f.trials++
	if !f.mends(text) || f.breaks != nil && f.breaks(text) {
		return nil, nil
	}
	passed := &trial.TriedPatch{}
	if f.compared != nil {
		passed.Compared = f.compared(text)
	}
	return passed, nil
}

func (f *fake) Compare(context.Context, string, string, *trial.TriedPatch) *effects.Finding {
	return f.difference
}

func (f *fake) With(_ context.Context, _, text string) (Subject, error) {
	return &fake{text: text, mends: f.mends}, nil
}

const program = `def mix(a, b):
    c = a - b
    c += 2
    if a < c:
        return a
    return c
`

func mustSearch(t *testing.T, f *fake, budget time.Duration) (result *Result, took time.Duration) {
	t.Helper()
	if f.text == "" {
		f.text = program
	}
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var err error
		if result, err = Search(t.Context(), f, Options{Budget: budget}); err != nil {
			t.Fatal(err)
		}
		took = time.Since(start)
	})
	return result, took
}

func summaries(edits []Edit) string {
	var all []string
	for _, e := range edits {
		all = append(all, e.Summary)
	}
	return strings.Join(all, "; ")
}

func wantFix(t *testing.T, f *fake, want string) *Result {
	t.Helper()
	r, _ := mustSearch(t, f, time.Minute)
	if got := summaries(r.Fix); got != want {
		t.Fatalf("fix is %q after %d of %d, want %q", got, r.Tried, r.Total, want)
	}
	return r
}

func TestAnEasyFixCostsFewFreshRuns(t *testing.T) {
	f := &fake{text: "def f(a, b):\n    return a - b\n", cold: true, mends: has("a + b")}
	if wantFix(t, f, "replace `-` with `+`"); f.screened > 6 || f.trials != 1 {
		t.Errorf("%d runs and %d trials", f.screened, f.trials)
	}
}

func TestTheTrialDecides(t *testing.T) {
	wantFix(t, &fake{mends: has("a + b", "a <= c", "b - a"), breaks: has("a + b", "a <= c")}, "replace `a - b` with `b - a`")
}

func TestRivalsAreReported(t *testing.T) {
	r := wantFix(t, &fake{mends: has("a + b\n", "a <= c:", "a > c:"), breaks: has("a > c")}, "replace `-` with `+`")
	if len(r.Rivals) != 1 || r.Rivals[0].Summary != "replace `<` with `<=`" {
		t.Errorf("rivals are %v", r.Rivals)
	}
}

func TestARivalThatDoesTheSameIsNotWorthAWord(t *testing.T) {
	f := &fake{mends: has("a + b\n", "a <= c:"), difference: &effects.Finding{Tried: 50, Shown: []proposal.Effect{}}}
	if r := wantFix(t, f, "replace `-` with `+`"); r.Rivals != nil {
		t.Errorf("rivals are %v", r.Rivals)
	}
}

func TestARivalThatBreaksNoCallWins(t *testing.T) {
	f := &fake{mends: has("a + b\n", "a <= c:"), compared: func(text string) *effects.Finding {
		if strings.Contains(text, "a + b") {
			return &effects.Finding{Tried: 9, Broken: make([]proposal.Effect, 1)}
		}
		return &effects.Finding{Tried: 9}
	}}
	if r := wantFix(t, f, "replace `<` with `<=`"); len(r.Rivals) != 1 || r.Rivals[0].Summary != "replace `-` with `+`" {
		t.Errorf("rivals are %v", r.Rivals)
	}
}

func TestAnEditThatIsNotBelievedIsALead(t *testing.T) {
	onLine2 := slices.Repeat([]testrun.Test{{Lines: map[string][]int{"a.py": {2}}}}, 90)
	for why, f := range map[string]*fake{
		"the tests cannot tell it from":        {text: strings.Repeat(program, 5), mends: func(string) bool { return true }},
		"at least 90 tests that run this line": {mends: has("a + b\n"), passing: onLine2},
		"passes by chance":                     {mends: has("c = abs(a - b)")},
	} {
		if r := wantFix(t, f, ""); len(r.Leads) == 0 || !strings.Contains(r.Leads[0].Why, why) || f.trials > maxLeads {
			t.Errorf("the leads are %v after %d trials, want %q", r.Leads, f.trials, why)
		}
	}
}

func TestAnEditThatFailsItsTrialIsNoLead(t *testing.T) {
	for _, edit := range []string{"c = abs(a - b)", "c = a\n"} {
		if r := wantFix(t, &fake{mends: has(edit), breaks: has(edit)}, ""); r.Leads != nil {
			t.Errorf("the leads are %v", r.Leads)
		}
	}
}

func TestTheEditThatChangesLeastWins(t *testing.T) {
	effect := func(text string) (e screen.Effect) {
		if strings.Contains(text, "a + b") {
			e.Changed = 1
		}
		return e
	}
	wantFix(t, &fake{mends: has("a + b\n", "a <= c:"), effect: effect}, "replace `<` with `<=`")
}

func TestAnAbsurdEditIsNamedAndNotProposed(t *testing.T) {
	for why, f := range map[string]*fake{
		"it leaves `b` unused":            {mends: has("c = a\n")},
		"it changes the type of a result": {mends: has("a + b\n"), effect: func(string) screen.Effect { return screen.Effect{Retyped: true} }},
	} {
		if r := wantFix(t, f, ""); len(r.Leads) != 1 || r.Leads[0].Why != why {
			t.Errorf("the leads are %v, want %q", r.Leads, why)
		}
	}
}

func TestTwoFaultsAreBothMended(t *testing.T) {
	first, second := has("a + b\n"), has("a <= c:")
	f := &fake{mends: func(text string) bool { return first(text) && second(text) }}
	f.finding = func(e screen.Edit) screen.Finding {
		if first(e.After) {
			return screen.Finding{Outcome: screen.Closer, Gain: .5}
		}
		return screen.Finding{Outcome: screen.Same}
	}
	r := wantFix(t, f, "replace `-` with `+`; replace `<` with `<=`")
	if !f.mends(r.Fix[1].Text) {
		t.Errorf("the last text lacks the first edit:\n%s", r.Fix[1].Text)
	}
}

func TestAFirstEditThatTheSecondMakesNeedlessIsDropped(t *testing.T) {
	f := &fake{lines: []int{2}, mends: has("a <= c:"), finding: func(e screen.Edit) screen.Finding {
		return map[bool]screen.Finding{true: {Outcome: screen.Closer, Gain: .5}}[strings.Contains(e.After, "a - b + 1")]
	}}
	if r := wantFix(t, f, "replace `<` with `<=`"); r.Fix[0].Text != strings.Replace(program, "<", "<=", 1) {
		t.Errorf("got\n%s", r.Fix[0].Text)
	}
}

func TestTheOldTokensComeFirst(t *testing.T) {
	for old, undoes := range map[string]bool{"    c = a - 77\n": true, "    d = a - 77\n": false} {
		f := &fake{cold: true, mends: has("c = a - 77"), culprit: []locate.Change{{Path: "a.py", Line: 2, Count: 1, Old: old}}}
		if r := wantFix(t, f, "replace `b` with `77`"); r.Fix[0].Undoes != undoes || r.Tried > 6 {
			t.Errorf("from %q: undoes is %v, after %d", old, r.Fix[0].Undoes, r.Tried)
		}
	}
}

func TestTheBudgetIsAHardBound(t *testing.T) {
	const budget = 700 * time.Millisecond
	r, took := mustSearch(t, &fake{}, budget)
	if r.Tried == 0 || r.Tried >= r.Total {
		t.Errorf("tried %d of %d edits", r.Tried, r.Total)
	}
	if r.Fix != nil || took != budget {
		t.Errorf("got %+v after %v", r, took)
	}
}

func TestEveryCandidateIsTriedOnce(t *testing.T) {
	f := &fake{}
	if r, _ := mustSearch(t, f, time.Hour); r.Tried != r.Total || f.screened != r.Total {
		t.Errorf("got %+v after %d runs", r, f.screened)
	}
	if r, _ := mustSearch(t, &fake{lines: []int{99}}, time.Hour); r.Fix != nil || r.Total != 0 {
		t.Errorf("with no lines: %+v", r)
	}
}

func TestWhatAWorkerCouldNotSettleComesBack(t *testing.T) {
	for name, finding := range map[string]func(screen.Edit) screen.Finding{
		"with more time": func(e screen.Edit) screen.Finding {
			return map[bool]screen.Finding{true: {Outcome: screen.Slow}, false: {Outcome: screen.Same}}[e.Retries < 2]
		},
		"in a fresh run": func(e screen.Edit) screen.Finding { return screen.Finding{NeedsFresh: !e.Fresh} },
	} {
		t.Run(name, func(t *testing.T) { wantFix(t, &fake{mends: has("a + b\n"), finding: finding}, "replace `-` with `+`") })
	}
}

func TestLinesThatDoNotMatterSink(t *testing.T) {
	text := strings.Repeat(program, 5) + strings.ReplaceAll(program, "2", "70")
	tried := func(matters func(text string) bool) int {
		f := &fake{text: text, cold: true, mends: has("c += 35"), finding: func(e screen.Edit) screen.Finding {
			return map[bool]screen.Finding{true: {Outcome: screen.Different}, false: {Outcome: screen.Same}}[matters(e.After)]
		}}
		return wantFix(t, f, "replace `70` with `35`").Tried
	}
	blind := tried(func(string) bool { return true })
	guided := tried(func(edited string) bool { return strings.HasPrefix(edited, strings.Repeat(program, 5)) })
	if guided*3 > blind*2 {
		t.Errorf("%d edits when only the last function matters, %d when all do", guided, blind)
	}
}

func TestErrorsEndTheSearch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		opts, f := Options{Budget: time.Minute}, &fake{text: program, err: errors.New("no room")}
		if _, err := Search(t.Context(), f, opts); !errors.Is(err, f.err) || f.screened > 8 {
			t.Errorf("got %v after %d runs", err, f.screened)
		}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(200*time.Millisecond, cancel)
		if _, err := Search(ctx, &fake{text: program}, opts); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v after an interrupt", err)
		}
	})
}

func (f *fake) Close() {}
