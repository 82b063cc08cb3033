package lang

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// Changed compares two texts of a source file. What only one of them has is left out.
func Changed(path, oldText, newText string) spec.Versions {
	v := spec.Versions{Old: Parse(path, oldText), New: Parse(path, newText)}
	oldVariables := outerVariables(v.Old)
	for _, now := range outerVariables(v.New) {
		name := now.Kid(syntax.Target).Word()
		i := slices.IndexFunc(oldVariables, func(old *syntax.Node) bool { return old.Kid(syntax.Target).Word() == name })
		if i < 0 {
			continue
		}
		if old := oldVariables[i]; usesVariable(v, ownWords(v.New, now)) || !slices.Equal(ownWords(v.Old, old), ownWords(v.New, now)) {
			v.Variables = append(v.Variables, spec.VariableVersions{Name: name, Old: old, New: now})
		}
		oldVariables = slices.Delete(oldVariables, i, i+1)
	}
	taken := map[int]bool{}
	for i := range v.New.Funcs {
		now := &v.New.Funcs[i]
		at := slices.IndexFunc(v.Old.Funcs, func(old syntax.Func) bool {
			return old.Name == now.Name && old.Owner == now.Owner && !taken[old.Node.Lo]
		})
		if at < 0 {
			continue
		}
		old := &v.Old.Funcs[at]
		taken[old.Node.Lo] = true
		words := ownWords(v.New, now.Node)
		if usesVariable(v, words) || !slices.Equal(words, ownWords(v.Old, old.Node)) {
			v.Funcs = append(v.Funcs, spec.FuncVersions{Old: old, New: now})
		}
	}
	return v
}

func usesVariable(v spec.Versions, words []string) bool {
	return slices.ContainsFunc(v.Variables, func(changed spec.VariableVersions) bool { return slices.Contains(words, changed.Name) })
}

// outerVariables returns what gives a name a value outside any named function.
func outerVariables(f *syntax.File) (all []*syntax.Node) {
	for n := range f.Root.Walk {
		value := n.Kid(syntax.Value)
		namesValue := n.Is(syntax.Declaration, syntax.Assign) && n.Kid(syntax.Target).Is(syntax.Name, syntax.Binding)
		if !namesValue || value == nil || value.Is(syntax.Function, syntax.Class) {
			continue
		}
		if !slices.ContainsFunc(f.Funcs, func(fn syntax.Func) bool { return fn.Node.Has(n.Lo) }) {
			all = append(all, n)
		}
	}
	return all
}

// ownWords returns a node's tokens, but for those of the named functions inside it.
func ownWords(f *syntax.File, n *syntax.Node) (words []string) {
	ends := map[int]int{}
	for _, fn := range f.Funcs {
		if fn.Node != n && n.Has(fn.Node.Lo) {
			ends[fn.Node.Lo] = fn.Node.Hi
		}
	}
	for i := n.Lo; i < n.Hi; i = max(ends[i], i+1) {
		if f.Grammar.Indented && f.StartsLine(i) && f.NodeAt(i).Enclosing(syntax.List, syntax.Group, syntax.Call) == nil {
			words = append(words, strings.TrimPrefix(f.Indent(i), f.Indent(n.Lo)))
		}
		words = append(words, f.At(i).Text)
	}
	return words
}
