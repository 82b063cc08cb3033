package trial

import (
	"errors"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/fakesuite"
	"countersign/cmd/agent/internal/draft"
	"countersign/proposal"
)

func newGuard(t *testing.T) *Guard {
	tester, _ := newTester(t, "old")
	return &Guard{Workspace: tester.Project.Workspace, Config: tester.Config, Controls: tester.Controls}
}

func TestGuardProtectsTestsInAnyLanguage(t *testing.T) {
	guard := newGuard(t)
	for want, paths := range map[bool]string{
		false: "Calc.Tests/CalcTests.cs calc_spec.rb CalcTest.php CalcTests.swift calc_test.cc test_a.py runner.cfg .countersign.yaml",
		true:  "Calc.cs contest.rb api_spec.go SpeedTest.js",
	} {
		for path := range strings.FieldsSeq(paths) {
			if guard.Editable(path) != want {
				t.Errorf("%s: editable is not %v", path, want)
			}
		}
	}
}

func TestGuardProtectsTestsInsideSource(t *testing.T) {
	const before = "fn f() -> i32 { 1 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { assert_eq!(f(), 2); }\n}\n"
	guard := newGuard(t)
	for edit, allowed := range map[[2]string]bool{{"{ 1 }", "{ 2 }"}: true, {"f(), 2", "f(), 1"}: false, {"cfg(test)", "cfg(any())"}: false} {
		f := draft.File{Path: "src/lib.rs", Action: proposal.ActionEdit, OldText: before, NewText: strings.Replace(before, edit[0], edit[1], 1)}
		if err := guard.Check(f); (err == nil) != allowed {
			t.Errorf("%q: %v", edit, err)
		}
	}
}

func TestGuardRefusesAFileThatChangedSinceItWasShown(t *testing.T) {
	guard := newGuard(t)
	guard.Saw(fakesuite.CodeFile)
	for text, want := range map[string]error{"old": nil, "new": ErrChanged} {
		f := draft.File{Path: fakesuite.CodeFile, Action: proposal.ActionEdit, Before: []byte(text)}
		if err := guard.Check(f); !errors.Is(err, want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
