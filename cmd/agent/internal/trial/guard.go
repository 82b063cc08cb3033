package trial

import (
	"fmt"
	"slices"

	"countersign/cmd/agent/internal/lang"
	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/testrun"
	"countersign/internal/pathkind"
	"countersign/proposal"
	"countersign/workspace"
)

// A Guard says which changes a patch may make.
type Guard struct {
	lab    *Lab
	suites []*testrun.Suite
}

// Guard returns the guard for the workspace as it now stands.
func (l *Lab) Guard() Guard {
	g := Guard{lab: l}
	for _, scope := range l.Scopes() {
		// A suite that cannot run here still has its config guarded.
		if suite, _ := l.Suite(scope); suite != nil {
			g.suites = append(g.suites, suite)
		}
	}
	return g
}

// Editable reports whether an existing file may be changed.
func (g Guard) Editable(path string) bool {
	return g.Check(patch.File{Path: path, Action: proposal.ActionEdit}) == nil
}

// Check refuses a change to a protected file, and one to existing tests or the
// runner's config unless the user allowed that. New files may be either: the
// trial shows whether they make tests vanish.
func (g Guard) Check(f patch.File) error {
	if why := g.lab.Config.Protected(f.Path); why != "" {
		return fmt.Errorf("%w %q: %s", workspace.ErrRefused, f.Path, why)
	}
	if g.lab.EditTests || f.Action == proposal.ActionCreate {
		return nil
	}
	var what string
	switch {
	case pathkind.IsTest(f.Path):
		what = "it is an existing test"
	case slices.ContainsFunc(g.suites, func(s *testrun.Suite) bool { return s.Guards(f.Path) }):
		what = "it controls how the tests run"
	case !keepsTests(f):
		what = "the patch changes a test inside it"
	default:
		return nil
	}
	return fmt.Errorf("%w %q: %s, which needs --edit-tests; fix the code under test instead, or say that the test is wrong", workspace.ErrRefused, f.Path, what)
}

// keepsTests reports whether each test inside the source file is still there,
// as a test and to the letter.
func keepsTests(f patch.File) bool {
	before := lang.InnerTests(f.Path, f.OldText)
	if len(before) == 0 {
		return true
	}
	after := lang.InnerTests(f.Path, f.NewText)
	return !slices.ContainsFunc(before, func(test string) bool { return !slices.Contains(after, test) })
}
