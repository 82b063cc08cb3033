package mutate

import (
	"cmp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
)

// A donor is a short piece of code that another function may lack.
type donor struct {
	from   *source
	node   *node
	locals []string // the variables that it needs
	global bool     // it also needs a name of its own file
}

// donors are the pieces of the files that a Generator has read.
type donors struct {
	statements, conditions, values []donor
	known                          map[string]bool
}

func (d *donors) learn(s *source) {
	const longest = 24
	for n := range s.Root.Walk {
		if n.Size() > longest || n.Size() < 3 {
			continue
		}
		if n.Enclosing(syntax.Function) == nil || s.isInTest(n) {
			continue
		}
		var list *[]donor
		switch {
		case s.isPlainStep(n), s.isGuard(n):
			list = &d.statements
		case n.Plays(syntax.Condition) && isOneLine(n):
			list = &d.conditions
		case isValue(n) && isOneLine(n):
			list = &d.values
		default:
			continue
		}
		if piece, ok := s.donorOf(n); ok && !d.known[n.Text()] {
			d.known[n.Text()] = true
			*list = append(*list, piece)
		}
	}
}

func (s *source) isInTest(n *node) bool {
	offset := s.At(n.Lo).Offset
	return slices.ContainsFunc(s.tests, func(test syntax.Range) bool { return test.Start <= offset && offset < test.End })
}

// isPlainStep reports whether n is a statement of one line that does not jump.
func (s *source) isPlainStep(n *node) bool {
	if !s.standsAlone(n) {
		return false
	}
	return isOneLine(n) && jumpOf(n) == ""
}

// isGuard reports whether n is an "if" of one statement, with no "else".
func (s *source) isGuard(n *node) bool {
	isBranch := n.Is(syntax.If) && n.IsStatement()
	if !isBranch || !s.StartsLine(n.Lo) {
		return false
	}
	body := n.Kid(syntax.Body)
	hasOneStatement := body != nil && len(body.Kids) == 1
	return hasOneStatement && n.Kid(syntax.Sequel) == nil
}

// donorOf fails for code that has a comment, declares a name, or uses no variable of its function.
func (s *source) donorOf(n *node) (d donor, ok bool) {
	d = donor{from: s, node: n}
	if s.CommentSigns.In(n.Text()) {
		return d, false
	}
	for part := range n.Walk {
		switch v := s.variableOf(part); {
		case part.Is(syntax.Binding):
			return d, false
		case part.Is(syntax.Name, syntax.Literal) && part.Word() == s.Self:
			ok = true
		case v != nil && !v.global:
			d.locals = append(d.locals, v.name)
			ok = true
		case v != nil, part.Is(syntax.Name) && s.function(part.Word()) != nil:
			d.global = true
		}
	}
	return d, ok
}

// borrowable returns the donors from other functions that can stand at token i,
// weighed by how much they have in common with the code there.
func (l *line) borrowable(all []donor, i int, like *node) (found []donor, weights map[*node]float64) {
	const most = 6
	weights = map[*node]float64{}
	for _, d := range all {
		foreign := d.from != l.source
		needsItsOwnFile := foreign && d.global
		isFromThisFunction := !foreign && l.body.Has(d.node.Lo)
		isUnusable := needsItsOwnFile || isFromThisFunction
		if d.from.Language != l.Language || isUnusable {
			continue
		}
		if slices.ContainsFunc(d.locals, func(name string) bool { return l.lookup(name, i) == nil }) {
			continue
		}
		var shared, words float64
		for part := range d.node.Walk {
			if part.Is(syntax.Name, syntax.Member) && part.Word() != l.Self {
				words++
				if mentions(like, part.Word()) {
					shared++
				} else if l.usedInBody(part.Word()) {
					shared += .5
				}
			}
		}
		if shared > 0 {
			found = append(found, d)
			weights[d.node] = shared / words * l.when(foreign, "borrow.other-file")
		}
	}
	slices.SortStableFunc(found, func(a, b donor) int { return cmp.Compare(weights[b.node], weights[a.node]) })
	return found[:min(len(found), most)], weights
}

// borrowStatement offers a statement of another function at an offset.
func (l *line) borrowStatement(offset int, st *node, i int) {
	found, weights := l.borrowable(l.donors.statements, i, st)
	for _, d := range found {
		code := strings.ReplaceAll(d.node.Text(), "\n"+d.from.Indent(d.node.Lo), "\n")
		l.insert(offset, st, code, weights[d.node]*l.prior("borrow.statement")*l.when(d.node.Is(syntax.If), "borrow.statement.guard"))
	}
}

// borrowCondition offers a condition of another function beside n, and in its place.
func (l *line) borrowCondition(n *node) {
	found, weights := l.borrowable(l.donors.conditions, n.Lo, n)
	for _, d := range found {
		weight := weights[d.node]
		l.replace(n, d.node.Text(), weight*l.prior("borrow.condition"))
		l.replace(n, n.Text()+" "+l.Or+" "+d.node.Text(), weight*l.prior("borrow.clause"))
		l.replace(n, l.before(n, l.And)+" "+l.And+" "+d.from.after(l.And, d.node), weight*l.prior("borrow.clause"))
	}
}

// borrowValue offers a value of another function in place of n.
func (l *line) borrowValue(n *node) {
	if !isAssigned(n) && !l.isReturned(n) {
		return
	}
	found, weights := l.borrowable(l.donors.values, n.Lo, n)
	for _, d := range found {
		l.replace(n, d.node.Text(), weights[d.node]*l.prior("borrow.value")*l.compatibility(l.categoryOf(n), d.from.categoryOf(d.node)))
	}
}
