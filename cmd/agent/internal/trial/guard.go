package trial

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"countersign/cmd/agent/internal/advice"
	"countersign/cmd/agent/internal/lang"
	"countersign/cmd/agent/internal/patch"
	"countersign/internal/config"
	"countersign/proposal"
	"countersign/workspace"
)

// ErrChanged is wrapped when a file is not as it was last shown.
var ErrChanged = errors.New("has changed since you read it")

// A Guard says which changes a patch may make.
type Guard struct {
	Workspace *workspace.Workspace
	Config    *config.Config
	Controls  func(path string) bool // whether a file decides how the tests run
	EditTests bool

	tester *Tester // that will try the patch, or nil

	mu   sync.Mutex
	seen map[string]string // the hash of each file as it was last shown
}

// NewGuard returns the guard of the patches that t will try.
func NewGuard(t *Tester) *Guard {
	return &Guard{Workspace: t.Project.Workspace, Config: t.Config, Controls: t.Controls, EditTests: t.EditTests, tester: t}
}

// Editable reports whether an existing file may be changed.
func (g *Guard) Editable(path string) bool {
	return g.Config.Protected(path) == "" && (g.EditTests || !g.IsTest(path))
}

// IsTest reports whether a file is a test, or decides how the tests run.
func (g *Guard) IsTest(path string) bool { return lang.IsTest(path) || g.Controls(path) }

// Check refuses a change to a file that is protected, or that has changed since
// it was shown. A patch made from the old text would undo the user's edit.
func (g *Guard) Check(f patch.File) error {
	if err := g.protect(f); err != nil {
		return err
	}
	if hash, shown := g.Seen()[f.Path]; shown && f.Action != proposal.ActionCreate && hash != proposal.Hash(f.Before) {
		return advice.With(fmt.Errorf("%s %w", f.Path, ErrChanged), "read it again, then propose")
	}
	return nil
}

// protect refuses a change to existing tests or the runner's config, unless the
// user allowed that. New files may be either, and a test file may gain tests: the
// trial shows whether that makes others vanish or pass.
func (g *Guard) protect(f patch.File) error {
	if why := g.Config.Protected(f.Path); why != "" {
		return fmt.Errorf("%w %q: %s", workspace.ErrRefused, f.Path, why)
	}
	var what string
	switch {
	case g.changesKept(f):
		cause := fmt.Errorf("%w %q: the patch changes the test that shows the bug", workspace.ErrRefused, f.Path)
		return advice.With(cause, "fix the code under test instead, or say that the test is wrong")
	case g.EditTests:
		return nil
	case f.Action == proposal.ActionCreate && g.tester != nil && !lang.IsTest(f.Path) && g.tester.controlsUnseen(f.Path):
		what = "it would control how a check or the test command runs"
	case f.Action == proposal.ActionCreate:
		return nil
	case lang.IsTest(f.Path) && (g.Controls(f.Path) || !keepsTests(f)):
		what = "it is an existing test"
	case g.Controls(f.Path):
		what = "it controls how the tests run"
	case !keepsInnerTests(f):
		what = "the patch changes a test inside it"
	default:
		return nil
	}
	cause := fmt.Errorf("%w %q: %s, which needs --edit-tests", workspace.ErrRefused, f.Path, what)
	return advice.With(cause, "fix the code under test instead, or say that the test is wrong; a new test may be added if no other line changes")
}

// changesKept reports whether f changes the test that a fix is being made for.
func (g *Guard) changesKept(f patch.File) bool {
	return g.tester != nil && slices.ContainsFunc(g.tester.Unfixed().Files(), func(kept patch.File) bool {
		if kept.Path != f.Path || f.NewText == kept.NewText {
			return false
		}
		return lang.IsTest(f.Path) || !slices.Equal(lang.InnerTests(f.Path, kept.NewText), lang.InnerTests(f.Path, f.NewText))
	})
}

// keepsTests reports whether a test file is as it was, but for new tests.
func keepsTests(f patch.File) bool {
	return f.Action == proposal.ActionEdit && (f.OldText == f.NewText || patch.OnlyAddsTests(f.Path, f.OldText, f.NewText))
}

// keepsInnerTests reports whether each test inside the source file is still
// there, as a test and to the letter. A module of them may gain others.
func keepsInnerTests(f patch.File) bool {
	before := lang.InnerTests(f.Path, f.OldText)
	if len(before) == 0 {
		return true
	}
	after := lang.InnerTests(f.Path, f.NewText)
	return !slices.ContainsFunc(before, func(test string) bool {
		grown := func(now string) bool { return patch.OnlyAddsTests(f.Path, test, now) }
		return !slices.Contains(after, test) && !slices.ContainsFunc(after, grown)
	})
}

// Saw notes that an engine has been shown the file as it now is. A file too
// large to patch needs no note.
func (g *Guard) Saw(path string) {
	if file, err := g.Workspace.Read(path); err == nil {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.seen == nil {
			g.seen = map[string]string{}
		}
		g.seen[file.Path] = proposal.Hash(file.Bytes)
	}
}

// Seen returns the hash of each file as it was last shown.
func (g *Guard) Seen() map[string]string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return maps.Clone(g.seen)
}

// SetSeen replaces all that was shown.
func (g *Guard) SetSeen(seen map[string]string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.seen = seen
}
