package main

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"strconv"
)

// goFaults lists the faults that the functions in sources could have. Types
// choose the wrong names, so nearly every fault builds.
func goFaults(files map[string]string, sources []string) ([]mutation, error) {
	g := &goMutator{files: files, fset: token.NewFileSet(), info: &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Uses:       map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}}
	var trees []*ast.File
	for _, name := range sources {
		tree, err := parser.ParseFile(g.fset, name, files[name], parser.ParseComments)
		if err != nil {
			return nil, err
		}
		trees = append(trees, tree)
	}
	var err error
	config := types.Config{Importer: importer.Default()}
	if g.pkg, err = config.Check("copy", g.fset, trees, g.info); err != nil {
		return nil, err
	}
	for _, tree := range trees {
		for _, decl := range tree.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil && !ast.IsGenerated(tree) {
				ast.Inspect(fn.Body, g.visit)
			}
		}
	}
	return g.faults, nil
}

type goMutator struct {
	files  map[string]string
	fset   *token.FileSet
	info   *types.Info
	pkg    *types.Package
	faults []mutation
}

func (g *goMutator) add(kind string, from, to token.Pos, text string) {
	start := g.fset.PositionFor(from, false)
	g.faults = append(g.faults, mutation{kind, start.Filename, start.Offset, start.Offset + int(to-from), text})
}

func (g *goMutator) replace(kind string, n ast.Node, text string) {
	g.add(kind, n.Pos(), n.End(), text)
}

func (g *goMutator) text(n ast.Node) string {
	start := g.fset.PositionFor(n.Pos(), false)
	return g.files[start.Filename][start.Offset:][:n.End()-n.Pos()]
}

func (g *goMutator) sameType(a, b ast.Expr) bool {
	return types.Identical(g.info.TypeOf(a), g.info.TypeOf(b))
}

func (g *goMutator) visit(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.Ident:
		g.name(n)
	case *ast.SelectorExpr:
		g.member(n)
		ast.Inspect(n.X, g.visit)
		return false
	case *ast.BasicLit:
		if v, err := strconv.Atoi(n.Value); err == nil && strconv.Itoa(v) == n.Value {
			g.replace("wrong-constant", n, strconv.Itoa(v+1))
			g.replace("wrong-constant", n, strconv.Itoa(max(v-1, 1-v)))
		}
	case *ast.UnaryExpr:
		if n.Op == token.NOT {
			g.replace("missing-not", n, g.text(n.X))
		}
	case *ast.BinaryExpr:
		g.binary(n)
	case *ast.AssignStmt:
		g.operator(n.TokPos, n.Tok)
	case *ast.IncDecStmt:
		g.operator(n.TokPos, n.Tok)
	case *ast.BranchStmt:
		g.operator(n.TokPos, n.Tok)
	case *ast.CallExpr:
		g.call(n)
	}
	return true
}

func (g *goMutator) name(id *ast.Ident) {
	used := g.info.Uses[id]
	if used == nil {
		return
	}
	if used.Parent() == types.Universe {
		switch id.Name {
		case "true", "false":
			g.replace("wrong-constant", id, strconv.FormatBool(id.Name == "false"))
		case "min", "max":
			g.replace("wrong-function", id, map[string]string{"min": "max", "max": "min"}[id.Name])
		}
		return
	}
	if used.Parent() == nil || used.Parent() == g.pkg.Scope() {
		g.siblings(id, used, "wrong-name", objects(used.Parent()))
		return
	}
	var locals []types.Object
	inner := g.pkg.Scope().Innermost(id.Pos())
	for scope := inner; scope != g.pkg.Scope(); scope = scope.Parent() {
		for _, name := range scope.Names() {
			if _, found := inner.LookupParent(name, id.Pos()); found == scope.Lookup(name) {
				locals = append(locals, found)
			}
		}
	}
	g.siblings(id, used, "wrong-name", locals)
}

func (g *goMutator) member(sel *ast.SelectorExpr) {
	used := g.info.Uses[sel.Sel]
	selection := g.info.Selections[sel]
	if selection == nil {
		g.siblings(sel.Sel, used, "wrong-attribute", objects(used.Parent()))
		return
	}
	owner := selection.Recv()
	if pointer, ok := owner.(*types.Pointer); ok {
		owner = pointer.Elem()
	}
	var members []types.Object
	if fields, ok := owner.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			members = append(members, field)
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(owner)).Methods() {
		members = append(members, method.Obj())
	}
	g.siblings(sel.Sel, used, "wrong-attribute", members)
}

// siblings adds each of others that could stand where used does.
func (g *goMutator) siblings(id *ast.Ident, used types.Object, kind string, others []types.Object) {
	switch used.(type) {
	case *types.Func:
		kind = "wrong-function"
	case *types.Var, *types.Const:
	default:
		return
	}
	for _, other := range others {
		_, isType := other.(*types.TypeName)
		if !isType && (other.Exported() || other.Pkg() == g.pkg) && types.Identical(other.Type(), used.Type()) {
			g.replace(kind, id, other.Name())
		}
	}
}

func objects(scope *types.Scope) (all []types.Object) {
	if scope != nil {
		for _, name := range scope.Names() {
			all = append(all, scope.Lookup(name))
		}
	}
	return all
}

func (g *goMutator) binary(n *ast.BinaryExpr) {
	g.operator(n.OpPos, n.Op)
	switch n.Op {
	case token.LAND, token.LOR:
		g.replace("missing-condition", n, g.text(n.X))
		g.replace("missing-condition", n, g.text(n.Y))
	case token.ADD, token.SUB:
		g.replace("missing-operand", n, g.text(n.X))
	}
}

func (g *goMutator) operator(at token.Pos, op token.Token) {
	slips := map[string][]string{
		"<": {"<=", ">"}, "<=": {"<"}, ">": {">=", "<"}, ">=": {">"}, "==": {"!="}, "!=": {"=="},
		"&&": {"||"}, "||": {"&&"}, "+": {"-"}, "-": {"+"}, "*": {"+"}, "/": {"%", "*"}, "%": {"/"},
		"<<": {">>"}, ">>": {"<<"}, "&": {"|"}, "|": {"&"}, "+=": {"=", "-="}, "-=": {"+="}, "|=": {"="},
		"++": {"--"}, "--": {"++"}, "break": {"continue"}, "continue": {"break"},
	}
	for _, slip := range slips[op.String()] {
		g.add("wrong-operator", at, at+token.Pos(len(op.String())), slip)
	}
}

func (g *goMutator) call(n *ast.CallExpr) {
	if len(n.Args) == 0 {
		return
	}
	if g.sameType(n, n.Args[0]) && g.info.Types[n.Fun].IsValue() {
		g.replace("missing-call", n, g.text(n.Args[0]))
	}
	for i, b := range n.Args[1:] {
		if a := n.Args[i]; g.sameType(a, b) {
			g.add("swapped-arguments", a.Pos(), b.End(), g.text(b)+", "+g.text(a))
		}
	}
}
