package javascript

import (
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// moduleCalls take a specifier as their first argument.
const moduleCalls syntax.Words = "require import resolve mock doMock unmock requireActual importActual requireMock unstable_mockModule proxyquire"

func imports(f *syntax.File) (all []spec.Import) {
	for i := range f.Len() {
		text := f.At(i).Text
		isPlainString := f.At(i).Kind == syntax.String && f.Partner(i) == i
		if !isPlainString || len(text) < 3 {
			continue
		}
		base := spec.Import{
			Specifier: text[1 : len(text)-1], At: syntax.Range{Start: f.At(i).Offset + 1, End: f.At(i).End() - 1},
			Name: spec.NoToken, Local: spec.NoToken,
		}
		switch {
		case f.Is(i-1, "from", "import") && f.NodeAt(i).Is(syntax.Import):
			all = append(all, declaredImports(f, base, i)...)
		case f.Is(i-1, "(") && moduleCalls.Has(f.At(i-2).Text):
			all = append(all, calledImports(f, base, i)...)
		}
	}
	return all
}

// declaredImports reads an import statement, or an export statement that has a "from".
func declaredImports(f *syntax.File, base spec.Import, specifier int) (all []spec.Import) {
	base.Statement = f.NodeAt(specifier).Span
	base.Passes = f.Is(base.Statement.Lo, "export")
	clause := withoutType(f, syntax.Span{Lo: base.Statement.Lo + 1, Hi: specifier - 1})
	for _, part := range f.Items(clause) {
		one := base
		one.Item = part
		switch {
		case f.Is(part.Lo, "{"):
			all = append(all, listedImports(f, base, part.Lo)...)
			continue
		case part.Size() == 1 && f.Is(part.Lo, "*"):
			one.Star = true
		default:
			one.Local = part.Hi - 1
			one.Default = part.Size() == 1
		}
		all = append(all, one)
	}
	if all == nil {
		return []spec.Import{base}
	}
	return all
}

func withoutType(f *syntax.File, s syntax.Span) syntax.Span {
	isModifier := f.Is(s.Lo, "type") && !f.Is(s.Lo+1, "as", ",", ":")
	if isModifier && s.Size() > 1 {
		s.Lo++
	}
	return s
}

// listedImports reads {a, b as c} and {a, b: c}.
func listedImports(f *syntax.File, base spec.Import, brace int) (all []spec.Import) {
	for _, item := range f.Items(f.Inside(brace)) {
		one := base
		one.Item = item
		one.Name = withoutType(f, item).Lo
		one.Local = one.Name
		if f.Is(one.Name+1, "as", ":") {
			one.Local += 2
		}
		all = append(all, one)
	}
	return all
}

// calledImports reads the likes of require("a"), with what it is assigned to.
func calledImports(f *syntax.File, base spec.Import, specifier int) []spec.Import {
	callee, after := specifier-2, f.Partner(specifier-1)+1
	if !f.Is(callee, "require", "import") {
		if !strings.ContainsAny(base.Specifier[:1], ".@~") { // resolve("a") may be any function
			return nil
		}
		return []spec.Import{base}
	}
	before := callee - 1
	if f.Is(before, "await") {
		before--
	}
	takesMember := f.Is(after, ".") && f.IsIdent(after+1)
	if takesMember {
		base.Name = after + 1
		after += 2
	}
	base.Default = !takesMember
	base.Star = f.Is(before, "...") && !takesMember
	base.Passes = base.Star
	target := f.Partner(before - 1)
	isDeclared := f.Is(before, "=") && f.Is(target-1, "const", "let", "var", ",")
	if !isDeclared || f.Is(after, "(", ".", "[") {
		return []spec.Import{base}
	}
	base.Statement = statementAt(f, specifier)
	if f.Is(target, "{") && !takesMember {
		base.Default = false
		return listedImports(f, base, target)
	}
	base.Item = syntax.Span{Lo: target, Hi: after}
	if f.IsIdent(target) {
		base.Local = target
	}
	return []spec.Import{base}
}

func statementAt(f *syntax.File, token int) syntax.Span {
	n := f.NodeAt(token)
	for n.Parent != nil && !n.IsStatement() {
		n = n.Parent
	}
	return n.Span
}

func exports(f *syntax.File) (all []spec.Export) {
	for n := range f.Root.Walk {
		switch {
		case n.Is(syntax.Assign):
			all = append(all, assignedExports(f, n)...)
		case n.IsStatement() && f.Is(n.Lo, "export"):
			all = append(all, declaredExports(f, n)...)
		}
	}
	return all
}

func oneToken(i int) syntax.Span { return syntax.Span{Lo: i, Hi: i + 1} }

// declaredExports reads an export statement that has no "from".
func declaredExports(f *syntax.File, n *syntax.Node) (all []spec.Export) {
	start := withoutType(f, syntax.Span{Lo: n.Lo + 1, Hi: n.Hi}).Lo
	switch key := n.Kid(syntax.Key); {
	case f.Is(start, "default") && key != nil:
		return []spec.Export{{Name: spec.NoToken, Value: key.Span}}
	case f.Is(start, "default") && len(n.Kids) > 0:
		return []spec.Export{{Name: spec.NoToken, Value: n.Kids[0].Span}}
	case key != nil:
		return []spec.Export{{Name: key.Lo, Value: key.Span}}
	case f.Is(start, "{") && !f.Is(f.Next(start), "from"):
		for _, item := range f.Items(f.Inside(start)) {
			all = append(all, spec.Export{Name: item.Hi - 1, Value: oneToken(withoutType(f, item).Lo)})
		}
	}
	for _, declaration := range n.Kids {
		for _, name := range declaration.KidsIn(syntax.Target) {
			all = append(all, spec.Export{Name: name.Lo, Value: name.Span})
		}
	}
	return all
}

// assignedExports reads an assignment to module.exports, or to a member of it.
func assignedExports(f *syntax.File, n *syntax.Node) (all []spec.Export) {
	target, value := n.Kid(syntax.Target), n.Kid(syntax.Value)
	for value.Is(syntax.Assign) {
		value = value.Kid(syntax.Value)
	}
	switch {
	case value == nil || !target.Is(syntax.Member):
		return nil
	case target.Kid(syntax.Subject).Word() == "exports":
		return []spec.Export{{Name: target.Op, Value: value.Span}}
	case target.Text() != "module.exports":
		return nil
	case !value.Is(syntax.List) || !f.Is(value.Lo, "{"):
		return []spec.Export{{Name: spec.NoToken, Value: value.Span}}
	}
	for _, item := range value.Kids {
		switch key := item.Kid(syntax.Key); {
		case item.Is(syntax.Name):
			all = append(all, spec.Export{Name: item.Lo, Value: item.Span})
		case item.Is(syntax.Pair) && item.Kid(syntax.Value) != nil:
			all = append(all, spec.Export{Name: key.Lo, Value: item.Kid(syntax.Value).Span})
		case key != nil:
			all = append(all, spec.Export{Name: key.Lo, Value: item.Span})
		}
	}
	return all
}
