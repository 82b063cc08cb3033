// Package mutate turns a syntax tree into small edits that may mend a line, each
// with a prior.
//
// Each edit_*.go file holds the edits of one kind of code, and priors.tsv weighs them.
// An edit never touches a test, and only a revert changes a string or a comment.
// An edit may fail to compile.
package mutate

import (
	"fmt"
	"math"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
)

// These keep minified code, long tables and generated files from flooding a search.
const (
	maxLineTokens = 120
	maxFileTokens = 200_000
)

// Limit says why a line gets no edits, or only some. Else it returns "".
func Limit(f *syntax.File, line int) string {
	switch {
	case f.Len() > maxFileTokens:
		return f.Path + " is too large"
	case f.OnLine(line).Size() > maxLineTokens:
		return fmt.Sprintf("%s:%d is too long", f.Path, line)
	}
	return ""
}

// An Edit replaces a range of a file's text.
type Edit struct {
	syntax.Range
	Text    string
	Summary string // such as "replace `//` with `/`"
	// Prior is how likely the edit is to be the fix, if its line is at fault. The
	// commonest slip at an operator, such as "<" for "<=", has 1.
	Prior float64
	// RemovesBehaviour marks an edit that is apt to pass by accident.
	RemovesBehaviour bool
}

// Apply returns text with the edit made.
func (e Edit) Apply(text string) string { return text[:e.Start] + e.Text + text[e.End:] }

// Minimal returns the least change that has the edit's effect. It is the same
// for two edits that give the same text.
func (e Edit) Minimal(text string) (syntax.Range, string) {
	// The text that follows counts too, so that an insertion has only one form.
	const context = 200
	old := text[e.Start:min(len(text), e.End+context)]
	fresh := e.Text + old[e.End-e.Start:]
	head, tail := commonEnds([]byte(old), []byte(fresh))
	return syntax.Range{Start: e.Start + head, End: e.Start + len(old) - tail}, fresh[head : len(fresh)-tail]
}

// A Generator makes the edits for one failure. It is not safe for concurrent use.
type Generator struct {
	failure *testrun.Report
	priors  Priors
	sources map[*syntax.File]*source
	idioms  *idioms
	donors  *donors
}

// NewGenerator returns a Generator whose priors heed what the failure says. It
// borrows code from these files, and from each that it is asked to edit.
func NewGenerator(failure *testrun.Report, priors Priors, files ...*syntax.File) *Generator {
	g := &Generator{failure: failure, priors: priors, sources: map[*syntax.File]*source{}, idioms: newIdioms(), donors: &donors{known: map[string]bool{}}}
	for _, f := range files {
		if f.Len() <= maxFileTokens {
			g.source(f)
		}
	}
	return g
}

func (g *Generator) source(f *syntax.File) *source {
	if g.sources[f] == nil {
		g.sources[f] = newSource(f, g.failure, g.priors)
		g.idioms.learn(f)
		g.donors.learn(g.sources[f])
	}
	return g.sources[f]
}

// Edits returns every edit of one line of a file that lang.Parse has read. Two
// of them may give the same text.
func (g *Generator) Edits(f *syntax.File, number int) []Edit {
	if f.Len() > maxFileTokens {
		return nil
	}
	l := newLine(g.source(f), number)
	l.donors = g.donors
	for i := l.tokens.Lo; i < l.tokens.Hi; i++ {
		l.editAt(i)
	}
	repeated := l.when(l.repeatsTest(), "repeats-test")
	for i, e := range l.edits {
		l.edits[i].Prior *= repeated * math.Pow(l.prior("idiom"), g.idioms.gain(f, e))
	}
	l.siblings()
	return l.edits
}

// editAt applies each family to the nodes that token i starts, or is the operator of.
func (l *line) editAt(i int) {
	n := l.NodeAt(i)
	l.keywords(n, i)
	if n.Op == i {
		l.operators(n)
		l.constants(n)
		l.names(n)
		l.bounds(n)
		l.arguments(n)
		l.operands(n)
		l.clauses(n)
	}
	for ; n != nil && n.Lo == i; n = n.Parent {
		if n.IsStatement() {
			l.statements(n)
			l.insertions(n)
		}
		if n.IsExpression() {
			l.values(n)
			l.conditions(n)
		}
	}
}
