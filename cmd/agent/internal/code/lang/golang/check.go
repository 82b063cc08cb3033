package golang

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// A checker turns away edits that cannot compile, in a hundredth of the
// time that a build takes to say so. It knows only the suspect files and no
// imports, so it finds faults in any code. An edit is judged by whether it adds one.
type checker struct {
	files  []*syntax.File
	set    *token.FileSet
	bare   map[*syntax.File]*ast.File // without the bodies of functions
	before map[place]map[string]bool  // the faults of the code without an edit
}

type place struct {
	file *syntax.File
	fn   *syntax.Func
}

func newCheck(files []*syntax.File) spec.Check {
	c := &checker{files, token.NewFileSet(), map[*syntax.File]*ast.File{}, map[place]map[string]bool{}}
	return c.accepts
}

func (c *checker) accepts(f *syntax.File, line int, text string) bool {
	at := place{f, f.FuncAt(line)}
	known, ok := c.before[at]
	if !ok {
		known = c.faults(at, f.Text)
		c.before[at] = known
	}
	after := c.faults(at, text)
	if known == nil || after == nil {
		return after != nil
	}
	for fault := range after {
		if known[fault] {
			continue
		}
		// A name that is new to this function may be declared in a file that is not known.
		name, undefined := strings.CutPrefix(fault, "undefined: ")
		if !undefined || !usesAsGlobal(f, name) {
			return false
		}
	}
	return true
}

// usesAsGlobal reports whether f uses a name, and never declares it as a variable.
func usesAsGlobal(f *syntax.File, name string) bool {
	used := false
	for i := range f.Len() {
		if f.Is(i, name) && !f.Is(i-1, ".") {
			if f.Is(i+1, ":=") || f.Is(i-1, "var") {
				return false
			}
			used = true
		}
	}
	return used
}

// faults returns the type errors of one function and of the package's
// declarations, or nil if text does not parse.
func (c *checker) faults(at place, text string) map[string]bool {
	tree := c.parse(text, at.fn)
	if tree == nil {
		return nil
	}
	defer c.set.RemoveFile(c.set.File(tree.FileStart))
	trees := []*ast.File{tree}
	for _, f := range c.files {
		if f == at.file || path.Dir(f.Path) != path.Dir(at.file.Path) {
			continue
		}
		if _, ok := c.bare[f]; !ok {
			c.bare[f] = c.parse(f.Text, nil)
		}
		if other := c.bare[f]; other != nil && other.Name.Name == tree.Name.Name {
			trees = append(trees, other)
		}
	}
	faults := map[string]bool{}
	// These errors may come only from the missing imports. They quote the edited code,
	// so they would look new after every edit.
	unsure := spec.Phrases{"invalid type", "has no field or method", "missing method"}
	config := types.Config{FakeImportC: true, Error: func(err error) {
		if e, ok := errors.AsType[types.Error](err); ok && !unsure.In(e.Msg) {
			faults[e.Msg] = true
		}
	}}
	_, _ = config.Check(tree.Name.Name, c.set, trees, nil) // each error went to config.Error
	return faults
}

// parse drops the body of each function but keep.
func (c *checker) parse(text string, keep *syntax.Func) *ast.File {
	tree, err := parser.ParseFile(c.set, "", text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	for _, decl := range tree.Decls {
		fn, isFunc := decl.(*ast.FuncDecl)
		if !isFunc {
			continue
		}
		if keep == nil || c.set.PositionFor(fn.Pos(), false).Line != keep.Line {
			fn.Body = nil
		}
	}
	return tree
}
