package trial

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/progress"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/safetext"
	"countersign/proposal"
)

// runs makes the runs of one state of the workspace, and remembers them by code and
// selection. It never asks for consent, so its caller must have done that.
type runs struct {
	box      Box
	progress progress.Stream
	timeout  time.Duration
	snapshot string

	mu    sync.Mutex
	made  map[runKey]remembered
	flaky map[string]bool
}

// A job is one run to make.
type job struct {
	suite *testrun.Suite
	patch draft.Draft
	only  []testrun.Test // nil is every test
	limit time.Duration  // 0 is the config's
	label string         // names a check in the progress display; empty for tests
}

// A runKey is equal for two runs that should have the same outcomes. It includes the selection,
// because a test can depend on its command, or on the tests before it, without being flaky.
type runKey struct{ patch, selection string }

type remembered struct {
	latest *testrun.Report
	times  int
}

// A runFunc makes a run, or recalls it.
type runFunc func(context.Context, job) (*testrun.Report, error)

func newRuns(box Box, stream progress.Stream, timeout time.Duration, snapshot string) *runs {
	return &runs{box: box, progress: stream, timeout: timeout, snapshot: snapshot, made: map[runKey]remembered{}, flaky: map[string]bool{}}
}

func (j job) key() runKey {
	words := slices.Concat([]string{j.suite.Name(), j.label}, j.suite.Command())
	if j.suite.CanPick(j.only) {
		words = slices.Concat(words, testrun.Groups(j.only), testrun.Keys(j.only))
	}
	return runKey{j.patch.Key(), strings.Join(words, " ")}
}

func (r *runs) recall(j job) remembered {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.made[j.key()]
}

// once makes a run, unless it has been made.
func (r *runs) once(ctx context.Context, j job) (*testrun.Report, error) { return r.atLeast(ctx, 1, j) }

// atLeast makes a run, unless it has been made so many times.
func (r *runs) atLeast(ctx context.Context, times int, j job) (*testrun.Report, error) {
	if made := r.recall(j); made.times >= times {
		return made.latest, nil
	}
	return r.again(ctx, j)
}

// again makes a run, and shows its progress.
func (r *runs) again(ctx context.Context, j job) (*testrun.Report, error) {
	req := r.request(j)
	req.FindHangs = len(req.Patch) == 0
	wait := r.progress.Wait(r.labelOf(j))
	defer wait.Done()
	ended := wait.CountTests(r.expectedTests(j))
	req.Progress = func(outcome testrun.Outcome) { ended(outcome == testrun.Fail) }
	report, err := j.suite.Run(ctx, r.box, req)
	if err == nil {
		r.remember(j, report)
	}
	return report, err
}

func (r *runs) labelOf(j job) string {
	switch {
	case j.label != "":
		return "running " + j.label
	case len(j.patch.Files()) == 0:
		return "running the tests"
	}
	return "trying the patch"
}

func (r *runs) expectedTests(j job) int {
	if whole := r.recall(job{suite: j.suite}).latest; whole != nil && !j.suite.CanPick(j.only) {
		return len(whole.Tests)
	}
	return 0
}

func (r *runs) request(j job) testrun.Request {
	req := testrun.Request{Only: j.only, Timeout: r.timeout}
	if j.limit > 0 {
		req.Timeout = min(req.Timeout, j.limit)
	}
	if j.label != "" { // a check's whole output is compared
		req.Room = testrun.WholeOutput
	}
	for _, f := range j.patch.Files() {
		req.Patch = append(req.Patch, sandbox.File{Path: f.Path, Bytes: f.After, Delete: f.Action == proposal.ActionDelete})
	}
	return req
}

// remember keeps a run, and notes as flaky the tests whose outcome differs from the last run with its key.
func (r *runs) remember(j job, report *testrun.Report) {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := j.key()
	last := r.made[key]
	r.made[key] = remembered{report, last.times + 1}
	lastFinished := last.latest != nil && last.latest.Finished()
	if !lastFinished || !report.Finished() {
		return
	}
	for _, pair := range [][2]*testrun.Report{{last.latest, report}, {report, last.latest}} {
		passedInOther := testrun.Among(pair[0].With(testrun.Pass))
		for _, test := range testrun.Filter(pair[1].Failures(), passedInOther) {
			r.flaky[test.Name] = true
		}
	}
}

func (r *runs) flakyTests() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.flaky))
}

func (r *runs) forgetPatched() {
	r.mu.Lock()
	defer r.mu.Unlock()
	unpatched := draft.Draft{}.Key()
	maps.DeleteFunc(r.made, func(key runKey, _ remembered) bool { return key.patch != unpatched })
}

// own runs the user's own code. It fails if the tests cannot start, or have too little time.
func (r *runs) own(ctx context.Context, run runFunc, suite *testrun.Suite, only []testrun.Test) (*testrun.Report, error) {
	j := job{suite: suite, only: only}
	report, err := run(ctx, j)
	switch {
	case err != nil:
		return nil, err
	case report.Status == testrun.MissingProgram:
		err = fmt.Errorf("%w: %s", ErrMissing, strings.TrimSpace(safetext.Cut(report.Output, 500)+" "+explainDenial(r.box, report)))
	case report.Slow:
		err = fmt.Errorf("%w: %d ended in %s, and none hung", ErrTooSlow, report.Count(testrun.Pass), r.timeout)
	}
	return report, err
}
