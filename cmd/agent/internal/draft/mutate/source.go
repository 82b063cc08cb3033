package mutate

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
)

type node = syntax.Node

// A source is what is known about one file.
type source struct {
	*syntax.File
	*spec.Language
	prior    Priors
	symptoms *symptoms
	tests    []syntax.Range

	variables  []*variable // in the order of their declarations
	declared   map[string][]*variable
	uses       map[string][]*node // the nodes at which each name occurs
	vocabulary []string           // the names, in the order of their first use
	twins      map[spelling][]int // the tokens of each spelling; nil until they are needed
}

func newSource(f *syntax.File, failure *testrun.Report, priors Priors) *source {
	language := lang.Of(f.Path)
	s := &source{
		File: f, Language: language, prior: priors, symptoms: readSymptoms(failure, language.Messages), tests: language.TestsIn(f),
		declared: map[string][]*variable{}, uses: map[string][]*node{},
	}
	for i := range f.Len() {
		n, name := f.NodeAt(i), f.At(i).Text
		if f.At(i).Kind != syntax.Ident && name != s.Self {
			continue
		}
		if s.uses[name] == nil {
			s.vocabulary = append(s.vocabulary, name)
		}
		s.uses[name] = append(s.uses[name], n)
	}
	s.findVariables()
	return s
}

// function returns the file's first function of that name, or nil.
func (s *source) function(name string) *node {
	if i := slices.IndexFunc(s.Funcs, func(fn syntax.Func) bool { return fn.Name == name }); i >= 0 {
		return s.Funcs[i].Node
	}
	return nil
}

// membersOf lists the members that the file takes from a name.
func (s *source) membersOf(owner string) []string {
	var members []string
	for _, use := range s.uses[owner] {
		m := memberTaken(use)
		isNamed := m != nil && s.At(m.Op).Kind == syntax.Ident
		if isNamed && !slices.Contains(members, m.Word()) {
			members = append(members, m.Word())
		}
	}
	return members
}

// resultType returns what a function is declared to return, or "".
func (s *source) resultType(fn *node) string {
	if typ := fn.Kid(syntax.Result).Text(); typ != s.NoResult {
		return typ
	}
	return ""
}

// spaced returns op with the spaces that it would have beside n.
func (s *source) spaced(n *node, op string) string {
	if s.TightIndexes && bracketOf(n).Is(syntax.Index) {
		return op
	}
	return " " + op + " "
}

// before returns the text of n, in brackets unless op may follow it as it is.
func (s *source) before(n *node, op string) string {
	if s.precedence(n) < s.File.Grammar.Precedence(op) {
		return "(" + n.Text() + ")"
	}
	return n.Text()
}

// after returns the text of n, in brackets unless it may follow op as it is.
func (s *source) after(op string, n *node) string {
	if s.precedence(n) <= s.File.Grammar.Precedence(op) {
		return "(" + n.Text() + ")"
	}
	return n.Text()
}

// precedence returns how tightly the outermost operator of n binds.
func (s *source) precedence(n *node) int {
	const tightest = 100
	switch {
	case n.Is(syntax.Binary):
		return s.File.Grammar.Precedence(n.Word())
	case n.Is(syntax.Conditional, syntax.Assign, syntax.Tuple, syntax.Function):
		return 0
	}
	return tightest
}

// fillIn is fill for a first expression that may need brackets there.
func (s *source) fillIn(format string, first *node, second string) string {
	enclosed := spec.Phrases{"($)", "($,", " $)", "[$]"}.In(format)
	bindsTightly := strings.HasSuffix(format, "$") && first.Is(syntax.Unary)
	standsBare := isPrimary(first) || bindsTightly
	if enclosed || standsBare {
		return fill(format, first.Text(), second)
	}
	return fill(format, "("+first.Text()+")", second)
}

// fill puts the expressions into one of a language's formats.
func fill(format, first, second string) string {
	return strings.NewReplacer("$", first, "#", second).Replace(format)
}
