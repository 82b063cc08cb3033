package follow

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/code/rename"
	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/locate/failure"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/config"
)

// drafts renames price to cost in money's file, and returns each draft. The errors are those of each trial in turn.
func drafts(t *testing.T, today testproject.Files, money string, errors ...testrun.Place) (*Engine, []engine.Draft) {
	ws := testproject.Open(t, today)
	before := maps.Clone(today)
	before[money] = strings.ReplaceAll(today[money], "cost", "price")
	e := &Engine{Edits: rename.Open(t.Context(), ws)}
	for _, r := range rename.Recognise(before, today, e.Edits.HasModule).Renames {
		e.Renames = append(e.Renames, &rename.Followed{Rename: r})
	}
	e.Edits.Follow(e.Renames, func(_ string, at rename.Place) bool { return slices.Index(errors, testrun.Place(at)) == 0 })

	cfg := &config.Config{}
	cfg.Protect = config.Globs{"locked.py"}
	guard := trial.NewGuard(&trial.Tester{Project: testrun.Project{Workspace: ws}, Config: cfg})
	task := &engine.Task{Failure: &failure.Failure{}, Lab: &engine.Lab{Locator: &failure.Locator{Guard: guard}}}
	var all []engine.Draft
	err := engine.Drive(t.Context(), e, task, func(_ context.Context, d engine.Draft) (*trial.TriedPatch, error) {
		all = append(all, d)
		tried := &trial.TriedPatch{}
		if len(all) < len(errors) {
			failure := testrun.Test{Name: "a", Outcome: testrun.Fail, Message: "price is undefined", Frames: errors[len(all):]}
			tried.Report = &testrun.Report{Status: testrun.Failed, Tests: []testrun.Test{failure}}
		}
		return tried, nil
	})
	if err != nil || all == nil {
		t.Fatalf("%d drafts, %v", len(all), err)
	}
	return e, all
}

func TestFilesThatMayNotChangeAreLeftAndNamed(t *testing.T) {
	const user = "from money import price\n\ndef test_it():\n    assert price()\n"
	e, all := drafts(t, testproject.Files{"money.py": "def cost():\n    return 1\n", "cart.py": user, "locked.py": user, "test_money.py": user}, "money.py")
	last := all[len(all)-1]
	if got := last.Summary(); got != "cart.py +2 -2" || last.Tentative {
		t.Errorf("got %s", got)
	}
	if !slices.Equal(e.Tests, []string{"test_money.py"}) || !slices.Equal(e.Locked, []string{"locked.py"}) {
		t.Errorf("tests %v, locked %v", e.Tests, e.Locked)
	}
	if got := e.Steps(last.Draft); !slices.Equal(got, []string{"price to cost: 2 uses in 1 file"}) {
		t.Error(got)
	}
}

func TestEachTrialsErrorsLeadToMoreUses(t *testing.T) {
	files := testproject.Files{
		"src/money.rs": "pub fn cost() -> u32 { 1 }\n",
		"src/lib.rs":   "fn a() { money::price(); }\nfn b() { money::price(); }\nfn c() { other::price(); }\n",
	}
	_, all := drafts(t, files, "src/money.rs", testrun.Place{Path: "src/lib.rs", Line: 1}, testrun.Place{Path: "src/lib.rs", Line: 2})
	if got := all[len(all)-1].Files()[0].NewText; got != strings.ReplaceAll(files["src/lib.rs"], "money::price", "money::cost") {
		t.Error(got)
	}
}
