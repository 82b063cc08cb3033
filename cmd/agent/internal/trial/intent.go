package trial

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/internal/diff"
)

// ErrUnwanted is wrapped when a patch goes against what the user has said: they meant a change, or rejected this patch.
var ErrUnwanted = errors.New("the user does not want this patch")

// An Intent is a change of the user's that a patch must leave as it is.
type Intent struct {
	Base  draft.Draft // the hunks are lines of the workspace with this draft
	Hunks []Hunk
	// TestsOnly says that nothing but the tests may change.
	TestsOnly bool
}

// A Hunk is Count lines from Line on, which have replaced Old.
type Hunk struct {
	Path        string
	Line, Count int
	Old         string
}

// Honour has the guard refuse what goes against an intent. Nil lifts that.
func (g *Guard) Honour(intent *Intent) { g.intent.Store(intent) }

// CheckIntent refuses a file of a patch that edits or undoes a meant change, or drops an assertion.
func (g *Guard) CheckIntent(f draft.File) error {
	intent := g.intent.Load()
	if intent == nil {
		return nil
	}
	if i := slices.IndexFunc(intent.Base.Files(), func(base draft.File) bool { return base.Path == f.Path }); i >= 0 {
		f.OldText = intent.Base.Files()[i].NewText
	}
	refuse := func(why, instead string) error {
		return advice.With(fmt.Errorf("%w: %s", ErrUnwanted, why), "%s", instead)
	}
	isTest := lang.IsTest(f.Path) || !slices.Equal(lang.InnerTests(f.Path, f.OldText), lang.InnerTests(f.Path, f.NewText))
	switch {
	case f.OldText == f.NewText:
		return nil
	case isTest && countChecks(f.NewText) < countChecks(f.OldText):
		return refuse("it removes an assertion from "+f.Path, "keep every assertion, and correct what it expects")
	case intent.TestsOnly && !f.ChangesOnlyTests():
		return refuse("the code in "+f.Path+" is as it is meant to be", "bring the test up to date instead")
	}
	for _, h := range intent.Hunks {
		if h.Path == f.Path && h.isTouchedBy(f) {
			return refuse(fmt.Sprintf("the change at %s:%d is meant", h.Path, h.Line), "leave those lines, and bring the code that uses them up to date")
		}
	}
	return nil
}

var checkWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:assert\w*|expect|raises|t\.\w+|require\.\w+)\b`)
})

func countChecks(text string) int { return len(checkWord().FindAllStringIndex(text, -1)) }

// isTouchedBy reports whether a file's change edits the hunk, or brings back a line that it replaced.
func (h Hunk) isTouchedBy(f draft.File) bool {
	const shortestTelling = 8 // a shorter line, such as a closing bracket, may stand anywhere
	for _, c := range diff.Lines(f.OldText, f.NewText) {
		overlaps := c.Old.Line < h.Line+h.Count && h.Line < c.Old.Line+c.Old.Count
		insertsThere := c.Old.Line == h.Line && c.Old.Count == 0
		refills := h.Count == 0 && insertsThere
		if overlaps || refills {
			return true
		}
	}
	for line := range strings.Lines(h.Old) {
		line = strings.TrimSpace(line)
		if len(line) >= shortestTelling && strings.Count(f.NewText, line) > strings.Count(f.OldText, line) {
			return true
		}
	}
	return false
}
