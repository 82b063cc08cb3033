package fix

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/console"
	"countersign/cmd/agent/internal/dev/fakesuite"
	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/engine/line"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/audit"
	"countersign/internal/cli"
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
	screen := console.New(cli.Streams{In: strings.NewReader(""), Out: io.Discard, Err: io.Discard}, false)
	tester := &trial.Tester{Project: testrun.Project{Workspace: ws, Toolchains: suite.Toolchains()}, Config: cfg, State: st, Box: suite, Console: screen}
	proposer := &Proposer{
		Workspace: ws, Guard: trial.NewGuard(tester), Tester: tester,
		Store: proposal.NewStore(st.Pending()), Audit: audit.Log{Path: st.AuditLog()}, Console: screen, Name: "a model",
	}
	locator := &Locator{Tester: tester, Guard: proposer.Guard, Console: screen}
	return &Fix{Locator: locator, Proposer: proposer, Engine: ModelOnly, Budget: &Budget{Total: 10 * time.Second}, Patience: UsualPatience()}
}

// A fakeModel makes attempts by a function, and finishes every line in one way.
type fakeModel struct {
	attempt func(context.Context, chat.Task) (chat.Ending, error)
	line    string
	small   bool
}

func (m fakeModel) Attempt(ctx context.Context, task chat.Task) (chat.Ending, error) {
	return m.attempt(ctx, task)
}

func (m fakeModel) AskByLine(asker *line.Asker, work func() error) error {
	asker.Model = m
	return work()
}

func (m fakeModel) Continue(context.Context, model.Opening) (model.Line, error) {
	return model.Line{Text: m.line}, nil
}

func (m fakeModel) IsSmall() bool                          { return m.small }
func (fakeModel) Explain(context.Context, chat.Task) error { return nil }

func (m fakeModel) join(f *Fix) {
	f.Model = Model{Asker: m, Connect: func(context.Context) error { return nil }}
}

// script makes the model add one word to the best draft in each attempt, or get
// nowhere for "". It returns the tasks that the model has had.
func script(t *testing.T, f *Fix, words ...string) *[]chat.Task {
	var tasks []chat.Task
	fakeModel{attempt: func(ctx context.Context, task chat.Task) (chat.Ending, error) {
		if tasks = append(tasks, task); len(tasks) > len(words) || words[len(tasks)-1] == "" {
			return chat.Ending{}, nil
		}
		tried, err := f.Proposer.Submit(ctx, adding(t, f, task.Base, words[len(tasks)-1]))
		switch {
		case tried.Achieved():
			return chat.Ending{Outcome: chat.Achieved}, nil
		case err == nil && tried.Progress:
			return chat.Ending{Outcome: chat.Improved}, nil
		}
		return chat.Ending{}, err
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
	attempt := f.Model.Attempt
	fakeModel{attempt: func(ctx context.Context, task chat.Task) (chat.Ending, error) {
		testproject.Write(t, f.Proposer.Workspace.Dir(), testproject.Files{fakesuite.CodeFile: "b c mine"})
		return attempt(ctx, task)
	}}.join(f)
	if end, err := f.Run(t.Context()); !errors.Is(err, ErrOutdated) || end.Best != nil {
		t.Errorf("got %+v, %v", end, err)
	}
}

func TestAModelThatIsNotThere(t *testing.T) {
	absent := errors.New("no server")
	for required, want := range map[bool]error{true: absent, false: nil} {
		f := newFix(t, "b c")
		f.Engine, f.Model = Auto, Model{Connect: func(context.Context) error { return absent }, Required: required}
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
	fakeModel{attempt: func(ctx context.Context, task chat.Task) (chat.Ending, error) {
		patch, dir := adding(t, f, task.Base, "x"), f.Proposer.Workspace.Dir()
		if err := os.Rename(dir, dir+"-moved"); err != nil {
			t.Skip("this system cannot move an open folder:", err)
		}
		_, _ = f.Proposer.Submit(ctx, patch) // a model is only told of an error
		return chat.Ending{}, ctx.Err()
	}}.join(f)
	if end, err := f.Run(t.Context()); !errors.Is(err, trial.ErrMoved) || end.Best != nil {
		t.Errorf("ended with %+v, %v", end.Best, err)
	}
}

func (fakeModel) WriteTest(context.Context, chat.TestTask) (chat.Ending, error) {
	return chat.Ending{}, nil
}
