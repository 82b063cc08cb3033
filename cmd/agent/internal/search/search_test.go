package search

import (
	"context"
	"errors"
	"hash/fnv"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"countersign/cmd/agent/internal/lang/spec"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/testrun"
)

// fake is a suite of two tests, on the virtual clock of synctest. By default
// "bad" fails as it did, "good" passes, and a run takes about 50 ms.
type fake struct {
	mends  func(text string) bool
	breaks func(text string) bool
	takes  func(text string) time.Duration
	says   func(text string) string
	err    error

	mu   sync.Mutex
	runs []run
}

type run struct {
	text  string
	whole bool
	limit time.Duration
}

func has(parts ...string) func(string) bool {
	return func(text string) bool { return spec.Phrases(parts).In(text) }
}

func (f *fake) Screen(ctx context.Context, _, text string, only []testrun.Test, limit time.Duration) (*testrun.Report, error) {
	f.mu.Lock()
	f.runs = append(f.runs, run{text, only == nil, limit})
	f.mu.Unlock()
	hash := fnv.New32a()
	hash.Write([]byte(text))
	took := time.Duration(30+hash.Sum32()%40) * time.Millisecond
	if f.takes != nil {
		took += f.takes(text)
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(min(took, limit)):
	}
	if took > limit {
		return &testrun.Report{Status: testrun.TimedOut, Elapsed: limit}, nil
	}
	report := failure("")
	if f.says != nil {
		report.Tests[0].Message = f.says(text)
	}
	if f.mends != nil && f.mends(text) {
		report.Status, report.Tests[0].Outcome = testrun.Passed, testrun.Pass
	}
	if only != nil && find(only, "good") == nil {
		report.Tests = report.Tests[:1]
	} else if f.breaks != nil && f.breaks(text) {
		report.Status, report.Tests[1].Outcome = testrun.Failed, testrun.Fail
	}
	report.Elapsed = took
	return report, f.err
}

func (f *fake) Confirm(ctx context.Context, path, text string) (bool, []testrun.Test, error) {
	report, err := f.Screen(ctx, path, text, nil, time.Minute)
	if err != nil {
		return false, nil, err
	}
	return report.Status == testrun.Passed, report.Failures(), nil
}

const program = `def mix(a, b):
    c = a - b
    c += 2
    if a < c:
        return a
    return c
`

func mustSearch(t *testing.T, f *fake, opts Options, workers int) (result *Result, took time.Duration) {
	t.Helper()
	if opts.Lines == nil {
		opts.Lines = suspects("a.py", program)
	}
	if opts.Baseline == nil {
		opts.Baseline = failure("")
	}
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var err error
		if result, err = searchWith(t.Context(), f, opts, workers); err != nil {
			t.Fatal(err)
		}
		took = time.Since(start)
	})
	return result, took
}

func wantFix(t *testing.T, r *Result, summary string) {
	t.Helper()
	if r.Fix == nil || r.Fix.Summary != summary {
		t.Fatalf("fix is %+v after %d of %d, want %s", r.Fix, r.Tried, r.Total, summary)
	}
}

func TestAnEasyFixCostsFewRuns(t *testing.T) {
	for _, workers := range []int{1, 2, maxWorkers} {
		f := &fake{mends: has("a / b")}
		r, _ := mustSearch(t, f, Options{Lines: suspects("a.py", "def f(a, b):\n    return a // b\n"), Baseline: failure("2 != 2.5")}, workers)
		want := Candidate{"a.py", 2, "def f(a, b):\n    return a / b\n", "replace `//` with `/`"}
		if r.Fix == nil || *r.Fix != want || len(r.Rivals) != 0 {
			t.Fatalf("got %+v, fix %+v", r, r.Fix)
		}
		if len(f.runs) > 6 {
			t.Errorf("%d workers made %d runs", workers, len(f.runs))
		}
	}
}

func TestTheWholeSuiteDecides(t *testing.T) {
	f := &fake{mends: has("a + b", "a <= c", "b - a"), breaks: has("a + b", "a <= c")}
	r, _ := mustSearch(t, f, Options{}, 2)
	wantFix(t, r, "replace `a - b` with `b - a`")
	for _, run := range f.runs {
		if run.whole && !f.mends(run.text) {
			t.Errorf("the whole suite ran on an edit that mends nothing:\n%s", run.text)
		}
	}
}

func TestTheLikeliestWinsHoweverSlow(t *testing.T) {
	var first *Result
	for _, workers := range []int{1, 2, 3, maxWorkers} {
		f := &fake{mends: has("a * b", "c += 4", "return b\n"), says: func(text string) string { return text[:30] }}
		f.takes = func(text string) time.Duration { return time.Duration(len(text)*workers%7) * 20 * time.Millisecond }
		r, _ := mustSearch(t, f, Options{}, workers)
		if first == nil {
			first = r
		}
		if r.Fix == nil || *r.Fix != *first.Fix || !slices.Equal(r.Rivals, first.Rivals) {
			t.Errorf("%d workers found %+v, and one found %+v", workers, r.Fix, first.Fix)
		}
	}
}

func TestRivalsAreReported(t *testing.T) {
	r, _ := mustSearch(t, &fake{mends: has("a + b", "a * b", "c += 4")}, Options{}, 2)
	wantFix(t, r, "replace `-` with `+`")
	if len(r.Rivals) != 1 || r.Rivals[0].Summary != "replace `-` with `*`" {
		t.Errorf("rivals are %+v", r.Rivals)
	}
}

func TestAnEditIsPreferredToADeletion(t *testing.T) {
	const text = "def f(c):\n    g(c)\n    c += 2\n    return c\n"
	mends := func(edited string) bool {
		return strings.Count(edited, "\n") == 3 || strings.Contains(edited, "c += 4")
	}
	r, _ := mustSearch(t, &fake{mends: mends}, Options{Lines: suspects("a.py", text, 3)}, 2)
	wantFix(t, r, "replace `2` with `4`")
	if len(r.Rivals) != 1 || r.Rivals[0].Summary != "delete `c += 2`" {
		t.Errorf("rivals are %+v", r.Rivals)
	}
}

func TestTheBudgetIsAHardBound(t *testing.T) {
	const budget = 700 * time.Millisecond
	r, took := mustSearch(t, &fake{takes: func(string) time.Duration { return time.Hour }}, Options{Budget: budget}, 2)
	if r.Fix != nil || took != budget || r.Tried != 0 || r.Total == 0 {
		t.Errorf("got %+v after %v", r, took)
	}
}

func TestEveryCandidateIsTriedOnce(t *testing.T) {
	f, calls := &fake{}, 0
	r, _ := mustSearch(t, f, Options{Progress: func(tried, total int) {
		if calls++; tried != calls || tried > total {
			t.Errorf("call %d reports %d of %d", calls, tried, total)
		}
	}}, 3)
	if r.Fix != nil || r.Tried != r.Total || calls != r.Total || len(f.runs) != r.Total {
		t.Errorf("got %+v after %d runs and %d reports", r, len(f.runs), calls)
	}
	if r, _ := mustSearch(t, f, Options{Lines: []locate.Line{}}, 2); r.Fix != nil || r.Total != 0 {
		t.Errorf("with no lines: %+v", r)
	}
}

func TestLimitsComeDownFromAPoorBaseline(t *testing.T) {
	cold := failure("")
	cold.Elapsed = 20 * time.Second
	for _, baseline := range []*testrun.Report{cold, {Status: testrun.TimedOut, Elapsed: 2 * time.Minute}, {Status: testrun.BuildError}} {
		endless := func(text string) time.Duration {
			if (spec.Phrases{"c += 4", "a * b", "a != c"}).In(text) {
				return time.Hour
			}
			return 0
		}
		r, took := mustSearch(t, &fake{mends: has("c += 20"), takes: endless}, Options{Baseline: baseline}, 2)
		if wantFix(t, r, "replace `2` with `20`"); took > 10*time.Second {
			t.Errorf("after a baseline that %s: took %v", baseline.Status, took)
		}
	}
}

func TestLimitsRiseWhileNothingEnds(t *testing.T) {
	f := &fake{mends: has("a + b"), takes: func(string) time.Duration { return 1500 * time.Millisecond }}
	r, _ := mustSearch(t, f, Options{Baseline: &testrun.Report{Status: testrun.TimedOut}, Budget: 2 * time.Minute}, 2)
	wantFix(t, r, "replace `-` with `+`")
}

func TestASlowFixGetsAnotherChance(t *testing.T) {
	f := &fake{mends: has("a * b"), takes: func(text string) time.Duration {
		if strings.Contains(text, "a * b") {
			return 3 * time.Second
		}
		return 0
	}}
	r, _ := mustSearch(t, f, Options{}, 2)
	wantFix(t, r, "replace `-` with `*`")
}

func TestLinesThatDoNotMatterSink(t *testing.T) {
	text := strings.Repeat(program, 5) + strings.ReplaceAll(program, "2", "7")
	tried := func(says func(string) string) int {
		r, _ := mustSearch(t, &fake{mends: has("c += 14"), says: says}, Options{Lines: suspects("a.py", text)}, 2)
		wantFix(t, r, "replace `7` with `14`")
		return r.Tried
	}
	blind := tried(nil)
	guided := tried(func(edited string) string {
		if strings.HasPrefix(edited, strings.Repeat(program, 5)) {
			return "another failure"
		}
		return ""
	})
	if guided*3 > blind {
		t.Errorf("%d trials when only the last function matters, %d when none does", guided, blind)
	}
}

func TestErrorsEndTheSearch(t *testing.T) {
	opts := Options{Lines: suspects("a.py", program), Baseline: failure("")}
	synctest.Test(t, func(t *testing.T) {
		f := &fake{err: errors.New("no room")}
		if _, err := Search(t.Context(), f, opts); !errors.Is(err, f.err) || len(f.runs) > maxWorkers {
			t.Errorf("got %v after %d runs", err, len(f.runs))
		}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(200*time.Millisecond, cancel)
		if _, err := Search(ctx, &fake{}, opts); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v after an interrupt", err)
		}
	})
}
