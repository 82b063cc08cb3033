package fix

import (
	"context"
	"errors"
	"iter"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/assist/tools"
	"countersign/cmd/agent/internal/dev/fakesuite"
	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/engine/line"
	"countersign/cmd/agent/internal/locate/failure"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/audit"
	"countersign/internal/config"
	"countersign/internal/state"
	"countersign/proposal"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newFix has the tests a, b and c, each of which passes if the code has its name.
func newFix(t *testing.T, code string) *Fix {
	ws := testproject.Open(t, testproject.Files{fakesuite.CodeFile: code, "tests/all.txt": "a b c"})
	suite := &fakesuite.Suite{Dir: ws.Dir(), Names: []string{"a", "b", "c"}, Confine: sandbox.Namespaces, Outcome: fakesuite.ByWords}
	cfg, err := config.Load("", ws.Dir())
	must(t, err)
	st, err := state.Open(t.TempDir(), ws.Dir())
	must(t, err)
	tester := &trial.Tester{Project: testrun.Project{Workspace: ws, Toolchains: suite.Toolchains()}, Config: cfg, State: st, Box: suite}
	proposer := &Proposer{
		Workspace: ws, Guard: trial.NewGuard(tester), Tester: tester,
		Store: proposal.NewStore(st.Pending()), Audit: audit.Log{Path: st.AuditLog()}, Name: "a model",
	}
	locator := &failure.Locator{Tester: tester, Guard: proposer.Guard}
	return &Fix{Locator: locator, Proposer: proposer, Engines: ModelOnly, Budget: &engine.Budget{Total: 10 * time.Second}, Patience: UsualPatience()}
}

// An attempt is a model's engine, as a function.
type attempt func(context.Context, *engine.Task, engine.Offer) error

func (a attempt) Drafts(ctx context.Context, task *engine.Task) iter.Seq2[engine.Draft, error] {
	return task.Offering(func(offer engine.Offer) error { return a(ctx, task, offer) })
}

// A fakeModel makes attempts by a function, and finishes every line in one way.
type fakeModel struct {
	chat.Model
	attempt attempt
	line    string
	small   bool
}

func (m fakeModel) Continue(context.Context, model.Opening) (model.Line, error) {
	return model.Line{Text: m.line}, nil
}

func (m fakeModel) join(f *Fix) {
	talk := &chat.Chat{Model: m, MaxSteps: 20, State: f.Tester.State, Tools: &tools.Toolbox{Workspace: f.Proposer.Workspace, Audit: f.Proposer.Audit}}
	f.Model = Model{Functions: m.attempt, Lines: &line.Engine{Chat: talk}, IsSmall: func() bool { return m.small }, Connect: func(context.Context) error { return nil }}
}

// script makes the model add one word to the best draft in each attempt, or get
// nowhere for "". It returns the tasks that the model has had.
func script(t *testing.T, f *Fix, words ...string) *[]*engine.Task {
	var tasks []*engine.Task
	fakeModel{attempt: func(_ context.Context, task *engine.Task, offer engine.Offer) error {
		tasks = append(tasks, task)
		if len(tasks) > len(words) || words[len(tasks)-1] == "" {
			return nil
		}
		_, err := offer(engine.Draft{Draft: adding(t, f, task.Draft, words[len(tasks)-1])})
		return err
	}}.join(f)
	return &tasks
}

func adding(t *testing.T, f *Fix, base draft.Draft, word string) draft.Draft {
	file, err := base.Open(f.Proposer.Workspace, fakesuite.CodeFile)
	must(t, err)
	patch, err := base.Rewrite(file, file.NewText+" "+word)
	must(t, err)
	return patch.Because("add " + word)
}

func onlyPending(t *testing.T, f *Fix) *proposal.Proposal {
	t.Helper()
	ids, err := f.Proposer.Store.IDs("")
	if err != nil || len(ids) != 1 {
		t.Fatalf("pending are %q, %v", ids, err)
	}
	p, err := f.Proposer.Store.Get(ids[0])
	must(t, err)
	return p
}

func TestEachAttemptStartsFromTheBestDraft(t *testing.T) {
	f := newFix(t, "c")
	tasks := script(t, f, "", "a", "x", "b")
	end, err := f.Run(t.Context())
	must(t, err)
	var attempts []int
	for _, task := range *tasks {
		attempts = append(attempts, task.Attempt)
	}
	if end.Outcome != Proposed || end.Best.Draft.Files()[0].NewText != "c a b" || !slices.Equal(attempts, []int{0, 1, 0, 1}) {
		t.Errorf("ended as %s with %+v, after attempts %v", end.Outcome, end.Best, attempts)
	}
	if got := onlyPending(t, f).Rationale; got != "add a\nadd b" {
		t.Errorf("the rationale is %q", got)
	}
}

func TestTheBestDraftIsLeftPending(t *testing.T) {
	f := newFix(t, "c")
	script(t, f, "a", "drop-c", "x")
	end, err := f.Run(t.Context())
	must(t, err)
	if p := onlyPending(t, f); end.Outcome != Unfixed || p.ID() != end.Best.ID || p.Rationale != "add a" || !slices.Equal(end.Best.Fixed, []string{"a"}) {
		t.Errorf("ended as %s with %+v", end.Outcome, p)
	}
}

func TestAGoalEndsTheFixAtOnce(t *testing.T) {
	f := newFix(t, "c")
	f.Tester.Goal.Tests = []string{"a"}
	tasks := script(t, f, "a", "b")
	end, err := f.Run(t.Context())
	must(t, err)
	if p := onlyPending(t, f); end.Outcome != Proposed || len(*tasks) != 1 || p.Trial.Goal != "--test a" || len(p.Trial.Caveats) != 1 {
		t.Errorf("ended as %s after %d attempts, with %+v", end.Outcome, len(*tasks), p.Trial)
	}
}

func TestAnEditOfTheUsersEndsTheFix(t *testing.T) {
	f := newFix(t, "b c")
	script(t, f, "a")
	scripted := f.Model.Functions.(attempt)
	fakeModel{attempt: func(ctx context.Context, task *engine.Task, offer engine.Offer) error {
		testproject.Write(t, f.Proposer.Workspace.Dir(), testproject.Files{fakesuite.CodeFile: "b c mine"})
		return scripted(ctx, task, offer)
	}}.join(f)
	if end, err := f.Run(t.Context()); !errors.Is(err, ErrOutdated) || end.Best != nil {
		t.Errorf("got %+v, %v", end, err)
	}
}

func TestAModelThatIsNotThere(t *testing.T) {
	absent := errors.New("no server")
	for required, want := range map[bool]error{true: absent, false: nil} {
		f := newFix(t, "b c")
		f.Engines, f.Model = Auto, Model{Connect: func(context.Context) error { return absent }, Required: required}
		if end, err := f.Run(t.Context()); !errors.Is(err, want) || end.Outcome != Unfixed {
			t.Errorf("required is %v: %s, %v", required, end.Outcome, err)
		}
	}
}

func TestNoReasonIsLostToALongOne(t *testing.T) {
	got := newFix(t, "").Proposer.rationale([]string{strings.Repeat("long ", 1000), "short"})
	if len(got) > maxRationale || !strings.HasSuffix(got, "\nshort") {
		t.Errorf("got %d bytes that end with %q", len(got), got[len(got)-20:])
	}
}

func TestThePatchThatIsLeftHasTheWholeSuitesVerdict(t *testing.T) {
	f := newFix(t, "b c")
	f.Tester.Box.(*fakesuite.Suite).Elapsed = time.Minute
	script(t, f, "skip-c", "x")
	_, err := f.Run(t.Context())
	must(t, err)
	if got := onlyPending(t, f).Trial; got.Verdict != proposal.DropsTests || got.Caveats != nil {
		t.Errorf("it is left as %+v", got)
	}
}

func TestAWorkspaceThatMovesEndsTheFix(t *testing.T) {
	f := newFix(t, "b c")
	fakeModel{attempt: func(ctx context.Context, task *engine.Task, offer engine.Offer) error {
		patch, dir := adding(t, f, task.Draft, "x"), f.Proposer.Workspace.Dir()
		if err := os.Rename(dir, dir+"-moved"); err != nil {
			t.Skip("this system cannot move an open folder:", err)
		}
		_, _ = offer(engine.Draft{Draft: patch}) // a model is only told of an error
		return ctx.Err()
	}}.join(f)
	if end, err := f.Run(t.Context()); !errors.Is(err, trial.ErrMoved) || end.Best != nil {
		t.Errorf("ended with %+v, %v", end.Best, err)
	}
}
