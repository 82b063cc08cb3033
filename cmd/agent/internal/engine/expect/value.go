package expect

import (
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
)

// A value is a literal: data that is written out in full.
type value struct {
	form  form
	text  string // of a string, its content; of a list, its bracket; else as it is written
	key   *value // of an entry in a table
	items []*value
	node  *syntax.Node
}

type form uint8

const (
	scalar form = iota
	text
	list
	call // such as Decimal("1.5"). One is never written anew, since its name may not be imported
)

// parseValue reads a value as a runner has written it. It returns nil if that is not a literal.
func parseValue(path, code string) *value {
	file := lang.Parse(path, "x = "+code)
	for n := range file.Root.Walk {
		if v := n.Kid(syntax.Value); v != nil && v.Span == (syntax.Span{Lo: 2, Hi: file.Len()}) {
			return valueOf(file, v)
		}
	}
	return nil
}

// valueOf returns nil for code that is not a literal.
func valueOf(f *syntax.File, n *syntax.Node) *value {
	switch {
	case n.Is(syntax.Literal) && f.At(n.Op).Kind == syntax.String:
		if content, ok := syntax.Unquote(n.Text(), lang.Of(f.Path).Static); ok {
			return &value{form: text, text: content, node: n}
		}
	case n.Is(syntax.Literal), n.Is(syntax.Unary) && isNegativeNumber(f, n):
		return &value{text: n.Text(), node: n}
	case n.Is(syntax.Template) && n.Kid(syntax.Value) == nil, n.Is(syntax.Binary) && n.Word() == "+":
		return joined(f, n)
	case n.Is(syntax.Group) && len(n.Kids) == 1 && !f.Is(n.Hi-2, ","):
		return valueOf(f, n.Kids[0])
	case n.Is(syntax.List, syntax.Group):
		return withItems(f, &value{form: list, text: n.Word(), node: n})
	case n.Is(syntax.Call) && n.Kid(syntax.Subject).Is(syntax.Name, syntax.Member):
		return withItems(f, &value{form: call, text: n.Kid(syntax.Subject).Word(), node: n})
	}
	return nil
}

func isNegativeNumber(f *syntax.File, n *syntax.Node) bool {
	return n.Word() == "-" && f.At(n.Hi-1).Kind == syntax.Number && n.Size() == 2
}

// joined reads strings that stand side by side, or are added.
func joined(f *syntax.File, n *syntax.Node) *value {
	whole := &value{form: text, node: n}
	for _, kid := range n.Kids {
		part := valueOf(f, kid)
		if part == nil || part.form != text {
			return nil
		}
		whole.text += part.text
	}
	return whole
}

func withItems(f *syntax.File, v *value) *value {
	for _, kid := range v.node.KidsIn(syntax.Item) {
		var key *value
		if label := kid.Kid(syntax.Key); kid.Is(syntax.Pair) {
			if key = valueOf(f, label); label.Is(syntax.Label) {
				key = &value{form: text, text: label.Text(), node: label}
			}
			if kid = kid.Kid(syntax.Value); key == nil {
				return nil
			}
		}
		item := valueOf(f, kid)
		if item == nil {
			return nil
		}
		item.key = key
		v.items = append(v.items, item)
	}
	return v
}

// equals reports whether two values, of which either may be nil, are the same data.
func (v *value) equals(other *value) bool {
	if v == nil || other == nil {
		return v == other
	}
	if v.form != other.form {
		return false
	}
	if v.form == scalar {
		a, errA := strconv.ParseFloat(strings.ReplaceAll(v.text, "_", ""), 64)
		b, errB := strconv.ParseFloat(strings.ReplaceAll(other.text, "_", ""), 64)
		const exact = 1 << 53
		areNumbers := errA == nil && errB == nil
		if areNumbers && max(a, -a) < exact {
			return a == b
		}
	}
	partners := v.partnersIn(other)
	return v.text == other.text && partners != nil && slices.EqualFunc(v.items, partners, (*value).equals)
}

// partnersIn returns the other's items in the order of these, or nil if the two differ in length or in their keys.
func (v *value) partnersIn(other *value) []*value {
	if len(v.items) != len(other.items) {
		return nil
	}
	partners := []*value{}
	for i, item := range v.items {
		if item.key != nil {
			i = slices.IndexFunc(other.items, func(o *value) bool { return item.key.equals(o.key) })
		}
		if i < 0 || !item.key.equals(other.items[i].key) {
			return nil
		}
		partners = append(partners, other.items[i])
	}
	return partners
}

// A splice puts text in place of a node.
type splice struct {
	syntax.Range
	text string
}

// becoming returns the least edits that make a literal of a file into another value. It
// reports false if that value cannot be written there.
func (v *value) becoming(f *syntax.File, other *value) (splices []splice, ok bool) {
	if v.equals(other) {
		return nil, true
	}
	sameShape := v.form == other.form && v.text == other.text
	if partners := v.partnersIn(other); sameShape && partners != nil {
		for i, item := range v.items {
			more, ok := item.becoming(f, partners[i])
			if !ok {
				return nil, false
			}
			splices = append(splices, more...)
		}
		return splices, true
	}
	mustKeepType := lang.Of(f.Path).Static
	if !other.isPlain() || mustKeepType && (v.form != other.form || v.form == list) {
		return nil, false
	}
	return []splice{{f.Bytes(v.node.Span), other.written(f, v)}}, true
}

// isPlain reports whether a value is made of nothing but data. An exception never is.
func (v *value) isPlain() bool {
	isElided := v.form == scalar && v.text == "..."
	if v.form == call || isElided {
		return false
	}
	return !slices.ContainsFunc(v.items, func(item *value) bool { return !item.isPlain() })
}

// written returns a value as code, in the manner of the literal that it replaces.
func (v *value) written(f *syntax.File, like *value) string {
	switch v.form {
	case text:
		return quote(v, like.firstString(f))
	case list:
		var items []string
		for _, item := range v.items {
			code := item.written(f, &value{node: like.node})
			if item.key != nil && item.key.node.Is(syntax.Label) {
				code = item.key.text + ": " + code
			} else if item.key != nil {
				code = item.key.written(f, &value{node: like.node}) + ": " + code
			}
			items = append(items, code)
		}
		return bracketed(f, v.text, items, like)
	}
	return v.text
}

func bracketed(f *syntax.File, open string, items []string, like *value) string {
	closing := map[string]string{"(": ")", "[": "]", "{": "}"}[open]
	isTall := like.form == list && f.StartsLine(like.node.Lo+1)
	switch {
	case len(items) == 0:
		return open + closing
	case isTall:
		inner := "\n" + f.Indent(like.node.Lo+1)
		return open + inner + strings.Join(items, ","+inner) + ",\n" + f.Indent(like.node.Hi-1) + closing
	case open == "(" && len(items) == 1:
		return "(" + items[0] + ",)"
	case open == "{" && f.Grammar.BareKeys:
		return "{ " + strings.Join(items, ", ") + " }"
	}
	return open + strings.Join(items, ", ") + closing
}

// firstString returns the first string that is written in a literal, or else near it.
func (v *value) firstString(f *syntax.File) string {
	for step := range f.Len() {
		if t := f.At((v.node.Lo + step) % f.Len()); t.Kind == syntax.String && v.node.Has(v.node.Lo+step) {
			return t.Text
		}
	}
	if strings.Count(f.Text, "'") > strings.Count(f.Text, `"`) {
		return "''"
	}
	return `""`
}
