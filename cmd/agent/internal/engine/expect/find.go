package expect

import (
	"cmp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
)

var (
	// A call that asks for two values to be equal.
	comparing = testrun.Pattern(`(?i)equal|(?:^|_)eq!?$|^same$|^is$|^toBe$|^diff$|^eql$`)
	// A call that checks a value or reports on it, and so does not feed it to the code under test.
	reporting = testrun.Pattern(`(?i)assert|equal|expect|^same$|^is$|^to[A-Z]|^diff$|^(?:error|fatal|log|sprint)f?$|^approx$|^len$|^parametrize$`)
	// A name for whether an error is expected. To flip that is to take an error for the new value.
	errorName = testrun.Pattern(`(?:^|_|[a-z])(?:[eE]rr(?:or)?s?|[eE]xc(?:eption)?|[rR]aises|[pP]anics?|[fF]ails?)$`)
)

// An update is a literal that may be what a mismatch expected, with the edits that give it the other value.
type update struct {
	file    *syntax.File
	literal *syntax.Node
	splices []splice
	score   int
}

// updatesFor returns the likeliest first. open returns a parsed file, or nil.
func updatesFor(m mismatch, open func(path string) *syntax.File) (all []update) {
	file := open(m.at.Path)
	if file == nil {
		return nil
	}
	sides := [2]*value{parseValue(file.Path, m.sides[0]), parseValue(file.Path, m.sides[1])}
	add := func(f *syntax.File, n *syntax.Node, score int) {
		literal := valueOf(f, n)
		if literal == nil {
			return
		}
		if actual := m.actual(literal, sides); actual != nil {
			if splices, ok := literal.becoming(f, actual); ok && splices != nil {
				all = append(all, update{f, n, splices, score})
			}
		}
	}
	operands := operandsAt(file, m.at.Line)
	for _, operand := range operands {
		add(file, operand, 0)
	}
	for _, operand := range operands {
		holder := holderOf(operand)
		isUsable := all == nil && holder != "" && !errorName().MatchString(holder)
		if !isUsable || feedsCode(file, cmp.Or(operand.Enclosing(syntax.Function), file.Root), holder) {
			continue
		}
		if test := open(m.test.Place.Path); test != nil {
			for n, score := range sourcesOf(test, m, holder) {
				add(test, n, score)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b update) int { return cmp.Or(b.score-a.score, a.literal.Lo-b.literal.Lo) })
	return withoutInputs(all)
}

// withoutInputs keeps only the last of the equal literals in a row, since inputs come first.
func withoutInputs(all []update) []update {
	return slices.DeleteFunc(slices.Clone(all), func(u update) bool {
		return slices.ContainsFunc(all, func(other update) bool {
			return other.literal.Parent == u.literal.Parent && other.literal.Lo > u.literal.Lo
		})
	})
}

// operandsAt returns what the check on a line compares. A check may be an "if" round a report.
func operandsAt(f *syntax.File, line int) (operands []*syntax.Node) {
	statement := statementAt(f, line)
	for n := range statement.Walk {
		operands = append(operands, operandsOf(n, "== ===")...)
	}
	if branch := statement.Enclosing(syntax.If); operands == nil && branch != nil {
		for _, part := range branch.Kids {
			for n := range part.Walk {
				if !part.Plays(syntax.Body, syntax.Sequel) {
					operands = append(operands, operandsOf(n, "!= !==")...)
				}
			}
		}
	}
	for i, operand := range operands {
		if operand.Is(syntax.Call) && operand.Kid(syntax.Subject).Word() == "approx" {
			operands[i] = cmp.Or(operand.Kid(syntax.Item), operand)
		}
	}
	return operands
}

func statementAt(f *syntax.File, line int) *syntax.Node {
	if f.OnLine(line).Size() == 0 {
		return nil
	}
	n := f.NodeAt(f.OnLine(line).Hi - 1)
	if first := f.NodeAt(f.OnLine(line).Lo); !first.Is(syntax.Block) {
		n = first
	}
	for n.Parent != nil && !n.IsStatement() {
		n = n.Parent
	}
	return n
}

// operandsOf returns what a node compares, by a call or by one of the signs.
func operandsOf(n *syntax.Node, signs syntax.Words) []*syntax.Node {
	name := n.Kid(syntax.Subject).Word()
	switch {
	case n.Is(syntax.Binary) && signs.Has(n.Word()):
		return slices.Clone(n.Kids)
	case n.Is(syntax.Call) && comparing().MatchString(name) && !strings.Contains(strings.ToLower(name), "not"):
		return n.KidsIn(syntax.Item)
	}
	return nil
}

// holderOf returns the name of the variable, field or key that an operand reads, or "".
func holderOf(operand *syntax.Node) string {
	switch {
	case operand.Is(syntax.Name, syntax.Member):
		return operand.Word()
	case operand.Is(syntax.Index) && operand.Kid(syntax.Item).Is(syntax.Literal):
		return strings.Trim(operand.Kid(syntax.Item).Text(), `"'`)
	}
	return ""
}

// feedsCode reports whether a name is also an input, as in a round trip. To change it would change what is tested.
func feedsCode(f *syntax.File, scope *syntax.Node, name string) bool {
	for i := scope.Lo; i < scope.Hi; i++ {
		n := f.NodeAt(i)
		if f.At(i).Text != name || !n.Is(syntax.Name, syntax.Member) {
			continue
		}
		user := n.Enclosing(syntax.Call, syntax.Function)
		isTitle := user.Is(syntax.Call) && slices.ContainsFunc(user.Kids, func(kid *syntax.Node) bool { return kid.Is(syntax.Function) })
		if user.Is(syntax.Call) && !isTitle && !reporting().MatchString(user.Kid(syntax.Subject).Word()) {
			return true
		}
	}
	return false
}

// sourcesOf returns the places in a test's file from which a value may come to a name, with a score for each.
func sourcesOf(f *syntax.File, m mismatch, holder string) map[*syntax.Node]int {
	const inThisTest, named, inFailingCall = 2, 3, 20
	own := definitionAt(f, m.test.Place.Line)
	failing := statementAt(f, m.test.Place.Line)
	found := map[*syntax.Node]int{}
	for n := range f.Root.Walk {
		if !n.Plays(syntax.Item, syntax.Value) {
			continue
		}
		isOwn := own.Start <= f.At(n.Lo).Offset && f.At(n.Lo).Offset < own.End
		if !isOwn && n.Enclosing(syntax.Function) != nil {
			continue
		}
		row, score := n.Parent, 0
		label := cmp.Or(row.Kid(syntax.Target), row.Kid(syntax.Key))
		switch {
		case n.Plays(syntax.Value) && strings.Trim(label.Word(), `"'`) == holder:
			if !isOwn && feedsCode(f, f.Root, holder) {
				continue
			}
			row, score = row.Parent, named
		case n.Plays(syntax.Value) && label.Is(syntax.Literal): // a table from inputs to results
		case n.Plays(syntax.Value), len(row.KidsIn(syntax.Item)) < 2:
			continue
		case row.Is(syntax.Call) && row.Parent == failing && m.at != m.test.Place: // an argument of a helper that checks
			score = inFailingCall
		case row.Is(syntax.Call) && row.Enclosing(syntax.List) == nil:
			continue
		}
		if isOwn {
			score += inThisTest
		}
		found[n] = score + namedIn(f, row, m)
	}
	return found
}

// definitionAt returns the bytes of the test that holds a line, with its attributes.
func definitionAt(f *syntax.File, line int) syntax.Range {
	offset := f.At(f.OnLine(line).Lo).Offset
	for _, d := range lang.Definitions(f) {
		if d.Start <= offset && offset < d.End {
			return d.Range
		}
	}
	return syntax.Range{}
}

// namedIn scores a row of a table by the share of its literals that the failure shows.
func namedIn(f *syntax.File, row *syntax.Node, m mismatch) int {
	const best = 10
	shown, all := 0, 0
	for n := range row.Walk {
		if v := valueOf(f, n); n.Is(syntax.Literal) && v != nil {
			all++
			name := strings.ReplaceAll(m.test.Name, "_", " ")
			if strings.Contains(m.test.Name+name+m.message, v.text) {
				shown++
			}
		}
	}
	return best * shown / max(all, 1)
}
