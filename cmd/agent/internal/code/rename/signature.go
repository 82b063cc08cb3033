package rename

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// A Signature is a function that takes other arguments than it did.
type Signature struct {
	spec.Symbol
	Line, EndLine int
	Old, New      string
	// Short are the two with only their parameters' names.
	Short [2]string
}

// keep notes that a definition is still there, and compares its parameters.
func (m matcher) keep(c *Change, old, now *definition) {
	m.became[old.Symbol] = now.Symbol
	olds, nows := old.overloads(), now.overloads()
	if len(olds) != len(nows) { // they cannot be paired
		return
	}
	for i := range olds {
		c.compareParameters(olds[i], nows[i])
	}
}

// overloads returns the functions that have a definition's name and owner.
func (d *definition) overloads() (all []*definition) {
	for _, token := range d.in.tokensOf[d.Name] {
		if other := d.in.definedAt[token]; other != nil && other.Symbol == d.Symbol {
			all = append(all, other)
		}
	}
	return slices.DeleteFunc(all, func(other *definition) bool { return !other.node.Is(syntax.Function) })
}

func (c *Change) compareParameters(old, now *definition) {
	has := func(parameters []*definition, name string) bool {
		return slices.ContainsFunc(parameters, func(d *definition) bool { return d.Name == name })
	}
	before, after := old.parameters(), now.parameters()
	var renamed []spec.Rename
	respelled := old.parameterWords()
	for i := range before {
		if len(before) != len(after) {
			break
		}
		isGone, isNew := !has(after, before[i].Name), !has(before, after[i].Name)
		if isGone && isNew {
			from := spec.Symbol{Path: now.Path, Owner: after[i].Owner, Name: before[i].Name}
			renamed = append(renamed, spec.Rename{Sort: spec.Parameter, From: from, To: after[i].Symbol, Line: after[i].line()})
			respelled[slices.Index(respelled, before[i].Name)] = after[i].Name
		}
	}
	if slices.Equal(respelled, now.parameterWords()) && !areReordered(old, now, renamed) {
		c.Renames = append(c.Renames, renamed...)
		return
	}
	header := now.header()
	c.Signatures = append(c.Signatures, Signature{
		Symbol: now.Symbol, Line: now.line(), EndLine: now.in.At(header.Hi - 1).Line,
		Short: [2]string{old.shortHeader(), now.shortHeader()},
		Old:   oneLine(old.in.Source(old.header())), New: oneLine(now.in.Source(header)),
	})
}

// areReordered reports whether a body that is otherwise the same has another name for one of the renamed parameters.
func areReordered(old, now *definition, renamed []spec.Rename) bool {
	before, after := old.node.Kid(syntax.Body), now.node.Kid(syntax.Body)
	if before == nil || after == nil || before.Size() != after.Size() {
		return false
	}
	for i := range before.Size() {
		was := slices.IndexFunc(renamed, func(r spec.Rename) bool { return r.From.Name == old.in.word(before.Lo+i) })
		is := slices.IndexFunc(renamed, func(r spec.Rename) bool { return r.To.Name == now.in.word(after.Lo+i) })
		if min(was, is) >= 0 && was != is {
			return true
		}
	}
	return false
}

func (d *definition) parameters() (all []*definition) {
	for _, parameter := range d.node.KidsIn(syntax.Parameter) {
		for _, name := range parameter.KidsIn(syntax.Target) {
			if own := d.in.definedAt[name.Op]; own != nil {
				all = append(all, own)
			}
		}
	}
	return all
}

// parameterWords returns the tokens of a function's parameters, and of its results where callers must agree with those.
func (d *definition) parameterWords() (words []string) {
	parts := d.node.KidsIn(syntax.Parameter)
	if d.in.language.Static {
		parts = append(parts, d.node.KidsIn(syntax.Result)...)
	}
	for _, part := range parts {
		for i := part.Lo; i < part.Hi; i++ {
			words = append(words, d.in.word(i))
		}
	}
	return words
}

// header returns a function's name and all up to its body.
func (d *definition) header() syntax.Span {
	end := d.node.Hi
	if body := d.node.Kid(syntax.Body); body != nil {
		end = body.Lo
	}
	for end > d.token+1 && d.in.Is(end-1, ":", "=>", ";") {
		end--
	}
	return syntax.Span{Lo: d.token, Hi: end}
}

func (d *definition) shortHeader() string {
	var names []string
	for _, parameter := range d.parameters() {
		names = append(names, parameter.Name)
	}
	return d.fullName() + "(" + strings.Join(names, ", ") + ")"
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
