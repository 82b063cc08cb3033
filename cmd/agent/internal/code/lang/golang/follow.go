package golang

import (
	"go/ast"
	"go/format"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
)

func naming() spec.Naming { return spec.Naming{ModuleOf: path.Dir, Follow: follow, Tidy: tidy} }

// tidy is needed since a name of another length moves what is aligned after it.
func tidy(before, after string) string {
	was, err := format.Source([]byte(before))
	if err != nil || string(was) != before {
		return after
	}
	if now, err := format.Source([]byte(after)); err == nil {
		return string(now)
	}
	return after
}

// follow goes by the type checker's errors. A name that still means something is a namesake.
func follow(files spec.Files, r spec.Rename) []spec.Use {
	l := newLoader(files)
	var twins []spec.Use
	l.amend = func(name string, tree *ast.File) { twins = append(twins, l.renameTwin(r, name, tree)...) }
	l.importPath(path.Dir(r.To.Path)) // its module may be another than its users'
	switch r.Sort {
	case spec.Module:
		return l.followPackage(path.Dir(r.From.Path), path.Dir(r.To.Path))
	case spec.Local, spec.Parameter:
		l.load(path.Dir(r.To.Path))
	case spec.Member:
		l.loadMentioning(r.From.Name, r.To.Owner)
	default:
		l.loadMentioning(r.From.Name)
	}
	if path.Dir(r.From.Path) != path.Dir(r.To.Path) {
		return l.followMove(r)
	}
	uses := append(l.methodsToMatch(r), twins...)
	for _, f := range l.trees {
		ast.PreorderStack(f.File, nil, func(n ast.Node, above []ast.Node) bool {
			if name, isName := n.(*ast.Ident); isName && name.Name == r.From.Name {
				if certainty, isUse := l.judge(f, name, above[len(above)-1], r.To.Name); isUse {
					uses = append(uses, l.use(name.Pos(), name.End(), r.To.Name, certainty))
				}
			}
			return true
		})
	}
	return uses
}

// renameTwin renames the same definition in a file for another system. Left as it is, it would hide that the old name is gone.
func (l *loader) renameTwin(r spec.Rename, name string, tree *ast.File) (uses []spec.Use) {
	isBeside := name != r.To.Path && path.Dir(name) == path.Dir(r.To.Path)
	if !isBeside || r.From.Path != r.To.Path {
		return nil
	}
	if !isBuiltElsewhere(name, l.files.Text(name)) && !isBuiltElsewhere(r.To.Path, l.files.Text(r.To.Path)) {
		return nil
	}
	for _, declaration := range tree.Decls {
		owner, names := definedBy(declaration)
		for _, twin := range names {
			if owner == r.To.Owner && twin.Name == r.From.Name {
				uses = append(uses, l.use(twin.Pos(), twin.End(), r.To.Name, spec.Resolved))
				twin.Name = r.To.Name
			}
		}
	}
	return uses
}

// definedBy returns the names that a declaration defines, and the type whose method it is.
func definedBy(declaration ast.Decl) (owner string, names []*ast.Ident) {
	switch d := declaration.(type) {
	case *ast.FuncDecl:
		owner, _ = methodsOf(d)
		return owner, []*ast.Ident{d.Name}
	case *ast.GenDecl:
		for _, s := range d.Specs {
			switch s := s.(type) {
			case *ast.ValueSpec:
				names = append(names, s.Names...)
			case *ast.TypeSpec:
				names = append(names, s.Name)
			}
		}
	}
	return "", names
}

func (l *loader) isUndefined(name *ast.Ident) bool {
	return spec.Phrases{"undefined", "unknown field"}.In(l.faults[name.Pos()])
}

// judge reports whether a name means nothing, where the new name would.
func (l *loader) judge(f checkedFile, name *ast.Ident, parent ast.Node, newName string) (_ spec.Certainty, isUse bool) {
	selector, _ := parent.(*ast.SelectorExpr)
	if selector == nil || selector.Sel != name {
		return l.judgeBare(f, name, parent, newName)
	}
	if imported := l.packageOf(selector); imported != nil {
		return spec.Resolved, l.isUndefined(name) && imported.Scope().Lookup(newName) != nil
	}
	receiver := l.info.TypeOf(selector.X)
	if receiver == nil || !l.isUndefined(name) {
		return spec.Unlikely, l.info.Uses[name] == nil // the compiler knows the types of other modules
	}
	member, _, _ := types.LookupFieldOrMethod(receiver, true, f.pkg, newName)
	return spec.Resolved, member != nil
}

// judgeBare is judge for a name that stands alone.
func (l *loader) judgeBare(f checkedFile, name *ast.Ident, parent ast.Node, newName string) (_ spec.Certainty, isUse bool) {
	if strings.Contains(l.faults[name.Pos()], "unknown field") {
		return spec.Resolved, true
	}
	scope := f.pkg.Scope().Innermost(name.Pos())
	_, old := scope.LookupParent(name.Name, name.Pos())
	_, now := scope.LookupParent(newName, name.Pos())
	_, isDefinition := l.info.Defs[name]
	if old != nil || now == nil {
		return 0, false
	}
	if l.isUndefined(name) {
		return spec.Resolved, true
	}
	// The checker skips code round a value from another module, whose type it does not know.
	wasSkipped := !isDefinition && l.info.Uses[name] == nil
	if pair, isPair := parent.(*ast.KeyValueExpr); isPair && pair.Key == name {
		return spec.Unlikely, wasSkipped // it may be a field of that module's
	}
	return spec.Resolved, wasSkipped
}

// packageOf returns the package that a selector looks in, or nil.
func (l *loader) packageOf(selector *ast.SelectorExpr) *types.Package {
	qualifier, _ := selector.X.(*ast.Ident)
	if name, isPackage := l.info.Uses[qualifier].(*types.PkgName); isPackage {
		return name.Imported()
	}
	return nil
}

// methodsToMatch finds the other side of each type and interface that the rename has parted.
func (l *loader) methodsToMatch(r spec.Rename) (uses []spec.Use) {
	const typeArguments = `(?:\[.*?\])?`
	mismatch := regexp.MustCompile(`(\w+)` + typeArguments + ` does not (?:implement|satisfy) \S*?(\w+)` + typeArguments + ` \(missing method (\w+)\)`)
	behind := map[string]bool{} // the types and interfaces that have the old name
	for _, fault := range l.faults {
		switch m := mismatch.FindStringSubmatch(fault); {
		case m == nil:
		case m[3] == r.To.Name:
			behind[m[1]] = true
		case m[3] == r.From.Name && m[1] == r.To.Owner:
			behind[m[2]] = true
		}
	}
	for _, f := range l.trees {
		for n := range ast.Preorder(f.File) {
			owner, methods := methodsOf(n)
			for _, name := range methods {
				if behind[owner] && name.Name == r.From.Name {
					uses = append(uses, l.use(name.Pos(), name.End(), r.To.Name, spec.Resolved))
				}
			}
		}
	}
	return uses
}

// methodsOf returns the names that a method's or an interface's declaration defines.
func methodsOf(n ast.Node) (owner string, names []*ast.Ident) {
	switch n := n.(type) {
	case *ast.FuncDecl:
		if n.Recv.NumFields() > 0 {
			owner, _, _ = strings.Cut(strings.TrimPrefix(types.ExprString(n.Recv.List[0].Type), "*"), "[")
			return owner, []*ast.Ident{n.Name}
		}
	case *ast.TypeSpec:
		if methods, isInterface := n.Type.(*ast.InterfaceType); isInterface {
			for _, method := range methods.Methods.List {
				names = append(names, method.Names...)
			}
		}
		return n.Name.Name, names
	}
	return "", nil
}

func isImport(d ast.Decl) (*ast.GenDecl, bool) {
	decl, isGeneral := d.(*ast.GenDecl)
	return decl, isGeneral && decl.Tok == token.IMPORT
}
