package golang

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"

	"countersign/cmd/agent/internal/code/lang/spec"
)

// followMove has the users of a name take it from its new package.
func (l *loader) followMove(r spec.Rename) (uses []spec.Use) {
	target := l.load(path.Dir(r.To.Path))
	if target == nil {
		return nil
	}
	for _, f := range l.trees {
		stale := l.staleNames(f, r)
		if stale == nil {
			continue
		}
		qualifier := ""
		var needed *types.Package
		if f.pkg != target {
			name, isImported := importedAs(f.File, target)
			qualifier = name + "."
			if !isImported {
				needed = target
			}
		}
		for _, e := range stale {
			uses = append(uses, l.use(e.Pos(), e.End(), qualifier+r.To.Name, spec.Resolved))
		}
		uses = append(uses, l.changeImports(f.File, l.leftUnused(f, stale, l.importPath(path.Dir(r.From.Path))), needed)...)
	}
	return uses
}

// staleNames returns the expressions that look for a moved name in its old package.
func (l *loader) staleNames(f checkedFile, r spec.Rename) (stale []ast.Expr) {
	oldPath := l.importPath(path.Dir(r.From.Path))
	ast.PreorderStack(f.File, nil, func(n ast.Node, above []ast.Node) bool {
		name, isName := n.(*ast.Ident)
		if !isName || name.Name != r.From.Name {
			return true
		}
		selector, _ := above[len(above)-1].(*ast.SelectorExpr)
		isSelected := selector != nil && selector.Sel == name
		switch {
		case !l.isUndefined(name):
		case !isSelected && f.pkg.Path() == oldPath:
			stale = append(stale, name)
		case !isSelected || l.packageOf(selector) == nil:
		case l.packageOf(selector).Path() == oldPath:
			stale = append(stale, selector)
		}
		return true
	})
	return stale
}

func findImport(f *ast.File, importPath string) *ast.ImportSpec {
	for _, i := range f.Imports {
		if i.Path.Value == strconv.Quote(importPath) {
			return i
		}
	}
	return nil
}

func importedAs(f *ast.File, pkg *types.Package) (name string, isImported bool) {
	i := findImport(f, pkg.Path())
	if i != nil && i.Name != nil {
		return i.Name.Name, true
	}
	return pkg.Name(), i != nil
}

// leftUnused returns a file's import of a package, if only the stale expressions use it.
func (l *loader) leftUnused(f checkedFile, stale []ast.Expr, importPath string) *ast.ImportSpec {
	for n := range ast.Preorder(f.File) {
		selector, isSelector := n.(*ast.SelectorExpr)
		if !isSelector || slices.Contains(stale, ast.Expr(selector)) {
			continue
		}
		if pkg := l.packageOf(selector); pkg != nil && pkg.Path() == importPath {
			return nil
		}
	}
	return findImport(f.File, importPath)
}

// changeImports drops one import and adds another. Either may be nil. The formatter sorts them.
func (l *loader) changeImports(f *ast.File, dropped *ast.ImportSpec, added *types.Package) []spec.Use {
	edit := func(from, to token.Pos, text string) []spec.Use {
		return []spec.Use{l.use(from, to, text, spec.Support)}
	}
	var last *ast.GenDecl // the declaration that holds dropped, or else the last one
	for _, d := range f.Decls {
		if decl, ok := isImport(d); ok {
			last = decl
			if slices.Contains(decl.Specs, ast.Spec(dropped)) {
				break
			}
		}
	}
	switch {
	case added == nil && dropped == nil:
		return nil
	case added == nil && len(last.Specs) == 1:
		return edit(last.Pos(), last.End(), "")
	case added == nil:
		file := l.set.File(f.FileStart)
		return edit(file.LineStart(file.Line(dropped.Pos()))-1, dropped.End(), "")
	}
	quoted := strconv.Quote(added.Path())
	switch {
	case dropped != nil:
		return edit(dropped.Pos(), dropped.End(), quoted)
	case last == nil:
		return edit(f.Name.End(), f.Name.End(), "\n\nimport "+quoted)
	case last.Rparen.IsValid():
		return edit(last.Rparen, last.Rparen, "\t"+quoted+"\n")
	}
	only := last.Specs[0]
	return append(edit(only.Pos(), only.Pos(), "(\n\t"), edit(only.End(), only.End(), "\n\t"+quoted+"\n)")...)
}

// followPackage has the importers of a folder that is gone import its new place.
func (l *loader) followPackage(from, to string) (uses []spec.Use) {
	target := l.load(to)
	if target == nil {
		return nil
	}
	oldPath, oldName := l.importPath(from), path.Base(from)
	l.loadMentioning(oldName)
	for _, f := range l.trees {
		stale := findImport(f.File, oldPath)
		if stale == nil {
			continue
		}
		uses = append(uses, l.use(stale.Path.Pos(), stale.Path.End(), strconv.Quote(target.Path()), spec.Resolved))
		if stale.Name != nil || target.Name() == oldName {
			continue
		}
		for n := range ast.Preorder(f.File) {
			name, _ := n.(*ast.Ident)
			if pkg, isPackage := l.info.Uses[name].(*types.PkgName); isPackage && pkg.Imported().Path() == oldPath {
				uses = append(uses, l.use(name.Pos(), name.End(), target.Name(), spec.Resolved))
			}
		}
	}
	return uses
}
