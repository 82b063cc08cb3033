package screen

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/worker"
)

// The tests of package toolchain screen edits with real workers.

// coldRunner has no workers. A run takes as long as its text says.
type coldRunner struct {
	runs  atomic.Int32
	limit atomic.Int64
	err   error
}

func (r *coldRunner) Fresh(_ context.Context, _, text string, _ []testrun.Test, limit time.Duration) (*testrun.Report, error) {
	r.runs.Add(1)
	r.limit.Store(int64(limit))
	took, _ := time.ParseDuration(strings.Fields(text)[0])
	if took > limit {
		return &testrun.Report{Status: testrun.TimedOut}, nil
	}
	report := failure()
	report.Elapsed = took
	return report, r.err
}

func (*coldRunner) Worker([]testrun.Test) (*worker.Plan, []testrun.Test) { return nil, nil }

func (*coldRunner) Run(context.Context, sandbox.Job) (sandbox.Result, error) {
	return sandbox.Result{}, errors.ErrUnsupported
}

func failure() *testrun.Report {
	return &testrun.Report{Status: testrun.Failed, Tests: []testrun.Test{{Name: "bad", Outcome: testrun.Fail}}}
}

func screenOne(t *testing.T, s *Screener, text string) Outcome {
	t.Helper()
	findings, err := s.Screen(t.Context(), []Edit{{Path: "a.py", After: text}})
	if err != nil {
		t.Fatal(err)
	}
	return findings[0].Outcome
}

func TestLimitsComeDownFromAPoorFirstRun(t *testing.T) {
	cold := failure()
	cold.Elapsed = 20 * time.Second
	for _, first := range []*testrun.Report{cold, {Status: testrun.TimedOut, Elapsed: 2 * time.Minute}} {
		r := &coldRunner{}
		s := New(r, first, nil)
		for _, name := range strings.Fields("a b c d e") {
			screenOne(t, s, "50ms "+name)
		}
		if limit := time.Duration(r.limit.Load()); limit > time.Second {
			t.Errorf("after a run that %s, the limit is still %v", first.Status, limit)
		}
	}
}

func TestLimitsRiseWhileNothingEnds(t *testing.T) {
	s := New(&coldRunner{}, &testrun.Report{Status: testrun.TimedOut}, nil)
	for tries := 0; screenOne(t, s, "6s") == Slow; tries++ {
		if tries > 100 {
			t.Fatal("the limit never rose")
		}
	}
}

func TestAFreshRunIsNotRepeated(t *testing.T) {
	r := &coldRunner{}
	s := New(r, failure(), nil)
	screenOne(t, s, "1ms")
	if screenOne(t, s, "1ms") != Same || r.runs.Load() != 1 {
		t.Errorf("%d runs", r.runs.Load())
	}
}

func TestAnErrorEndsABatch(t *testing.T) {
	r := &coldRunner{err: errors.New("no room")}
	edits := make([]Edit, 100)
	for i := range edits {
		edits[i] = Edit{Path: "a.py", After: "1ms"}
	}
	if _, err := New(r, failure(), nil).Screen(t.Context(), edits); !errors.Is(err, r.err) || r.runs.Load() > maxCores {
		t.Errorf("got %v after %d runs", err, r.runs.Load())
	}
}

func TestWhatBecameOfAFailure(t *testing.T) {
	was := worker.Check{Failures: 2, Line: 5, Message: "<A at 0x7f00aa01>"}
	for _, tt := range []struct {
		why           string
		first, second worker.Check
		want          Outcome
	}{
		{"only an address differs", was, worker.Check{Failures: 2, Line: 5, Message: "<A at 0x7f00bb02>"}, Same},
		{"both pass", worker.Check{}, worker.Check{}, Mends},
		{"one passes", worker.Check{}, was, Closer},
		{"one gets further", was, worker.Check{Failures: 2, Line: 6}, Closer},
		{"one has fewer failures", was, worker.Check{Failures: 1, Line: 5}, Closer},
		{"one passes, and the other stops sooner", worker.Check{}, worker.Check{Failures: 2, Line: 4}, Different},
	} {
		if got := compare([]worker.Check{was, was}, []worker.Check{tt.first, tt.second}); got.Outcome != tt.want {
			t.Errorf("%s: got %+v", tt.why, got)
		}
	}
}
