package search

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// goChecker turns away edits of Go that cannot compile, in a hundredth of the
// time that a build takes to say so. It knows only the suspect files and no
// imports, so it always finds faults; an edit is judged by whether it adds one.
type goChecker struct {
	files  []*syntax.File
	set    *token.FileSet
	bare   map[*syntax.File]*ast.File // without the bodies of functions
	before map[goPlace]map[string]bool
}

type goPlace struct {
	file *syntax.File
	fn   *syntax.Func
}

func newGoChecker(files []*syntax.File) *goChecker {
	return &goChecker{files, token.NewFileSet(), map[*syntax.File]*ast.File{}, map[goPlace]map[string]bool{}}
}

// accepts reports whether a candidate may compile.
func (g *goChecker) accepts(c *candidate) bool {
	f := c.file
	if f.Language != syntax.Go {
		return true
	}
	at := goPlace{f, f.FuncAt(c.line)}
	known, ok := g.before[at]
	if !ok {
		known = g.faults(at, f.Text)
		g.before[at] = known
	}
	after := g.faults(at, c.apply())
	if known == nil || after == nil {
		return after != nil
	}
	for fault := range after {
		// A name that is new to this function may be declared in a file that is not known.
		name, undefined := strings.CutPrefix(fault, "undefined: ")
		if !known[fault] && (!undefined || !g.foreign(f, name)) {
			return false
		}
	}
	return true
}

// foreign reports whether f uses a name that is no function's local variable.
func (g *goChecker) foreign(f *syntax.File, name string) bool {
	used := false
	for i := range f.Code.Len() {
		if f.Code.Is(i, name) && !f.Code.Is(i-1, ".") {
			if f.Code.Is(i+1, ":=") || f.Code.Is(i-1, "var") {
				return false
			}
			used = true
		}
	}
	return used
}

// faults returns the type errors of one function and of the package's
// declarations, or nil if text does not parse.
func (g *goChecker) faults(at goPlace, text string) map[string]bool {
	tree := g.parse(text, at.fn)
	if tree == nil {
		return nil
	}
	defer g.set.RemoveFile(g.set.File(tree.FileStart))
	trees := []*ast.File{tree}
	for _, f := range g.files {
		if f == at.file || f.Language != syntax.Go || path.Dir(f.Path) != path.Dir(at.file.Path) {
			continue
		}
		if _, ok := g.bare[f]; !ok {
			g.bare[f] = g.parse(f.Text, nil)
		}
		if other := g.bare[f]; other != nil && other.Name.Name == tree.Name.Name {
			trees = append(trees, other)
		}
	}
	faults := map[string]bool{}
	config := types.Config{FakeImportC: true, Error: func(err error) {
		// Such a message quotes the edited code, and rests on what is not known.
		if e, ok := errors.AsType[types.Error](err); ok && !mentions(e.Msg, "invalid type", "has no field or method", "missing method") {
			faults[e.Msg] = true
		}
	}}
	_, _ = config.Check(tree.Name.Name, g.set, trees, nil) // each error went to config.Error
	return faults
}

// parse drops the body of each function but keep.
func (g *goChecker) parse(text string, keep *syntax.Func) *ast.File {
	tree, err := parser.ParseFile(g.set, "", text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	for _, decl := range tree.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && (keep == nil || g.set.PositionFor(fn.Pos(), false).Line != keep.Line) {
			fn.Body = nil
		}
	}
	return tree
}
