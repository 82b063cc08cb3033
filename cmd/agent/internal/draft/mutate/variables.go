package mutate

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// A variable is one declaration of a name.
type variable struct {
	name     string
	binding  *node
	value    *node // its first value, if the declaration has just this one name
	visible  syntax.Span
	typ      string // the declared type, or ""
	category spec.Category
	param    bool
	global   bool // it is declared outside any function
	reads    int
}

// findVariables finds the file's variables, and how they are used.
func (s *source) findVariables() {
	for n := range s.Root.Walk {
		if n.Is(syntax.Binding) || s.bindsByAssignment(n) {
			s.declare(n)
		}
	}
	for n := range s.Root.Walk {
		overwritten := n.Plays(syntax.Target) && n.Parent.Word() == "="
		if v := s.variableOf(n); v != nil && !overwritten {
			v.reads++
			if v.category == spec.Unknown {
				v.category = s.demanded(n)
			}
		}
		if n.Is(syntax.Literal) && strings.Contains(n.Word(), "{") {
			s.readInFormat(n)
		}
	}
}

// readInFormat counts the names that a library may fill into a string.
func (s *source) readInFormat(literal *node) {
	for _, name := range words(literal.Word()) {
		if v := s.lookup(name, literal.Lo); v != nil {
			v.reads++
		}
	}
}

func (s *source) bindsByAssignment(n *node) bool {
	if !s.AssignmentBinds || !n.Is(syntax.Name) {
		return false
	}
	if !n.IsWritten() || !hasOperator(n.Enclosing(syntax.Assign), "= :=") {
		return false
	}
	known := s.variableOf(n)
	if known == nil {
		return true
	}
	return known.global && n.Enclosing(syntax.Function) != nil
}

func (s *source) declare(binding *node) {
	if binding.Word() == "_" {
		return
	}
	v := &variable{name: binding.Word(), binding: binding}
	declaration := binding
	if binding.IsWritten() {
		declaration = binding.Enclosing(syntax.Declaration, syntax.Assign)
	}
	if declaration == nil {
		return
	}
	s.place(v, declaration)
	v.typ = declaration.Kid(syntax.Annotation).Text()
	if binding.Parent == declaration && len(declaration.KidsIn(syntax.Target)) == 1 {
		v.value = declaration.Kid(syntax.Value)
	} else if s.Is(declaration.Lo, "(", "[", "{") {
		v.typ = "" // the annotation is that of the whole pattern
	}
	v.category = s.categoryOfType(v.typ)
	if v.category == spec.Unknown {
		v.category = s.categoryOf(v.value)
	}
	if binding == declaration.Kid(syntax.Target) && s.counts(declaration.Kid(syntax.Source)) {
		v.category = spec.Number
	}
	s.variables = append(s.variables, v)
	s.declared[v.name] = append(s.declared[v.name], v)
}

// counts reports whether a loop over n has a number as its first variable.
func (s *source) counts(n *node) bool {
	callsCounter := s.Counters.Has(callee(n)) || s.Enumerates.Has(callee(n))
	return callsCounter || s.operatorOf(n) == interval
}

// place works out where a variable can be named.
func (s *source) place(v *variable, declaration *node) {
	scope := declaration.Enclosing(syntax.Block, syntax.If, syntax.Loop, syntax.Clause, syntax.Case, syntax.Function)
	switch {
	case scope.Is(syntax.Function):
		v.param = true
		if body := scope.Kid(syntax.Body); body != nil {
			v.visible = body.Span
		}
		return
	case scope.Plays(syntax.Item): // a comprehension
		v.visible = scope.Parent.Span
		return
	}
	owner := declaration.Enclosing(syntax.Function, syntax.Class)
	v.global = !owner.Is(syntax.Function)
	v.visible = syntax.Span{Lo: declaration.Hi, Hi: scope.Hi}
	isField := owner.Is(syntax.Class) && owner.Kid(syntax.Key) != nil
	switch {
	case isField && !s.ImplicitSelf:
		v.visible = syntax.Span{}
	case v.global && scope.Is(syntax.Block):
		v.visible = scope.Span
	case s.AssignmentBinds && owner != nil:
		v.visible.Hi = owner.Hi
	}
}

// lookup returns the variable that the name means at token i, or nil.
func (s *source) lookup(name string, i int) *variable {
	var found *variable
	for _, v := range s.declared[name] {
		isInner := found == nil || v.visible.Lo >= found.visible.Lo
		if v.visible.Has(i) && isInner {
			found = v
		}
	}
	return found
}

// variableOf returns the variable that n names, or nil.
func (s *source) variableOf(n *node) *variable {
	if !n.Is(syntax.Name) {
		return nil
	}
	return s.lookup(n.Word(), n.Lo)
}

// declaredBy returns the variable that n brings into being, or nil.
func (s *source) declaredBy(n *node) *variable {
	all := s.declared[n.Word()]
	if i := slices.IndexFunc(all, func(v *variable) bool { return v.binding == n }); i >= 0 {
		return all[i]
	}
	return nil
}

// usableAt reports whether n declares nothing, and each of its variables is the same one at token i.
func (s *source) usableAt(n *node, i int) bool {
	for part := range n.Walk {
		v := s.variableOf(part)
		isOutOfScope := v != nil && s.lookup(v.name, i) != v
		if isOutOfScope || part.Is(syntax.Binding) {
			return false
		}
	}
	return true
}

// visible returns the variables that can be named at token i.
func (l *line) visible(i int) []*variable {
	return slices.DeleteFunc(slices.Clone(l.scope), func(v *variable) bool { return l.lookup(v.name, i) != v })
}

// locals is visible, less the variables outside any function.
func (l *line) locals(i int) []*variable {
	return slices.DeleteFunc(l.visible(i), func(v *variable) bool { return v.global })
}

// relevance weighs a variable as the one that an edit brings in.
func (l *line) relevance(v *variable) float64 {
	switch {
	case v.global:
		return l.prior("variable.global") * l.when(v.reads == 0, "variable.global.unused")
	case v.reads == 0 && !strings.HasPrefix(v.name, "_"):
		return l.prior("variable.unused")
	}
	uses := l.uses[v.name]
	next, _ := slices.BinarySearchFunc(uses, l.tokens.Hi, func(use *node, i int) int { return use.Op - i })
	linesSinceUse := max(0, l.number-l.At(uses[max(next-1, 0)].Op).Line)
	return 1 / (1 + float64(linesSinceUse)/l.prior("variable.distance"))
}
