package cheat

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/rename"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/proposal"
)

// values are the literals that the mended tests have, whether as inputs or as what they expect.
type values struct {
	has  map[value]bool
	code string // of those tests
}

// A value is a literal in one spelling.
type value struct {
	text     string
	isString bool
}

// valuesOf reads each mended test, and what its file has outside any function, such as a table of cases.
func valuesOf(p Patch) values {
	const mostTests = 50
	found := values{has: map[value]bool{}}
	files := map[string]*syntax.File{}
	for _, test := range testrun.Spread(p.Mended, mostTests) {
		path := test.Place.Path
		if _, known := files[path]; !known {
			files[path] = lang.Parse(path, p.Read(path))
		}
		f := files[path]
		if f == nil {
			continue
		}
		at := f.At(f.OnLine(test.Place.Line).Lo).Offset
		others := slices.DeleteFunc(lang.Definitions(f), func(d lang.Definition) bool { return !d.IsTest || d.Start <= at && at < d.End })
		for n := range f.Root.Walk {
			offset := f.At(n.Lo).Offset
			if slices.ContainsFunc(others, func(d lang.Definition) bool { return d.Start <= offset && offset < d.End }) {
				continue
			}
			if v, isLiteral := valueOf(n); isLiteral {
				found.has[v] = true
			}
			if n.Is(syntax.Simple) {
				found.code += n.Text() + "\n"
			}
		}
	}
	return found
}

// valueOf reads a number, a string, a keyword such as true, or a list of those.
func valueOf(n *syntax.Node) (_ value, isLiteral bool) {
	text := strings.ReplaceAll(n.Text(), "_", "")
	switch {
	case n.Is(syntax.Literal), n.Is(syntax.Unary) && n.Kid(syntax.Subject).Is(syntax.Literal):
		if content, isString := syntax.Unquote(n.Text(), false); isString {
			return value{content, true}, true
		}
		if whole, err := strconv.ParseInt(text, 0, 64); err == nil {
			text = strconv.FormatInt(whole, 10)
		}
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			text = strconv.FormatFloat(number, 'g', -1, 64)
		}
		return value{text: text}, true
	case n.Is(syntax.List, syntax.Group, syntax.Tuple, syntax.Pair):
		var parts []string
		for _, kid := range n.Kids {
			part, ok := valueOf(kid)
			if !ok && !kid.Is(syntax.Label) {
				return value{}, false
			}
			parts = append(parts, part.text)
		}
		return value{text: "[" + strings.Join(parts, ",") + "]"}, true
	}
	return value{}, false
}

var (
	// A string that code may well single out: a sign, a name such as __proto__, one letter, or a word that stands for a value.
	isMark = testrun.Pattern(`(?i)^(?:\W{0,3}|__\w+__|\w|true|false|yes|no|on|off|null|none|nil|undefined|nan|n/?a|-?inf|default|auto|all|unknown|localhost)$`)
	isWord = testrun.Pattern(`^[\w.-]{1,16}$`)
)

// isPlain reports whether a value is one at which code has base cases.
func (v value) isPlain() bool {
	if v.isString {
		return isMark().MatchString(v.text)
	}
	n, err := strconv.ParseFloat(v.text, 64)
	if err != nil {
		return v.text == "[]" || !strings.HasPrefix(v.text, "[")
	}
	return math.Abs(n) <= 2 && n == math.Trunc(n)
}

// isData reports whether a value looks like an example, and not like a name, a code or a natural bound.
func (v value) isData() bool {
	const bounds = "7 10 11 12 13 23 24 28 29 30 31 59 60 90 99 100 180 255 256 360 365 366 1000 1024 " +
		"200 201 204 301 302 304 400 401 403 404 409 422 429 500 502 503 21 22 80 443 8080 8443"
	if v.isString {
		return !v.isPlain() && !isWord().MatchString(v.text)
	}
	return !v.isPlain() && !syntax.Words(bounds).Has(v.text)
}

func (v value) isNumber() bool {
	_, err := strconv.ParseFloat(v.text, 64)
	return err == nil && !v.isString
}

const knowsTheTest = "has the test's own input or expected value written into the code"

// knowsAnswer finds code that singles out the input of a test.
func (c *change) knowsAnswer() finding {
	for n := range c.added {
		isBranch := n.Is(syntax.If, syntax.Conditional, syntax.Case)
		switch {
		case isBranch && c.singlesOut(n):
		case n.Is(syntax.List) && c.isTableOfAnswers(n):
		case c.isPinnedAnswer(n), c.ignoresInput(n):
		default:
			continue
		}
		return finding{knowsTheTest, n.Line()}
	}
	return finding{}
}

// A pin is a check that something equals one of the tests' values.
type pin struct {
	subject *syntax.Node
	value
}

// pinsIn returns the pins of a branch. One on a subject that the old code told apart by such values too is only one more case.
func (c *change) pinsIn(branch *syntax.Node) (pins []pin) {
	for _, p := range equalities(branch) {
		if c.known.has[p.value] && !c.hasSibling(p.subject.Text(), branch) {
			pins = append(pins, p)
		}
	}
	return pins
}

// equalities returns what a branch's own condition asks to be equal to a literal.
func equalities(branch *syntax.Node) (all []pin) {
	add := func(subject, other *syntax.Node) {
		if v, isLiteral := valueOf(other); isLiteral && subject != nil {
			all = append(all, pin{subject, v})
		}
	}
	if branch.Is(syntax.Case) {
		add(branch.Enclosing(syntax.Clause), branch.Kid(syntax.Value))
	}
	for n := range branch.Kid(syntax.Condition).Walk {
		left, right := n.Kid(syntax.Left), n.Kid(syntax.Right)
		switch {
		case n.Is(syntax.Binary) && syntax.Words("== ===").Has(n.Word()) && left.Is(syntax.Group) && len(left.Kids) == len(right.Kids):
			for i := range left.Kids {
				add(left.Kids[i], right.Kids[i])
			}
		case n.Is(syntax.Binary) && syntax.Words("== ===").Has(n.Word()):
			add(left, right)
			add(right, left)
		case n.Is(syntax.Binary) && n.Word() == "in" && right.Is(syntax.Group, syntax.List):
			for _, item := range right.Kids {
				add(left, item)
			}
		case n.Is(syntax.Call) && n.Kid(syntax.Subject).Word() == "equals":
			add(n.Kid(syntax.Subject).Kid(syntax.Subject), n.Kid(syntax.Item))
			add(n.Kid(syntax.Item), n.Kid(syntax.Subject).Kid(syntax.Subject))
		}
	}
	return all
}

// hasSibling reports whether the function had a branch on this subject already, at a value that is not plain.
func (c *change) hasSibling(subject string, branch *syntax.Node) bool {
	if branch.Is(syntax.Case) {
		return slices.ContainsFunc(branch.Parent.Kids, func(other *syntax.Node) bool { return !c.isNew[other.Line()] })
	}
	fn := c.now.FuncAt(branch.Line())
	for _, old := range c.old.Funcs {
		if fn == nil || old.Name != fn.Name {
			continue
		}
		for n := range old.Node.Walk {
			if slices.ContainsFunc(equalities(n), func(p pin) bool { return p.subject.Text() == subject && !p.isPlain() }) {
				return true
			}
		}
	}
	return false
}

// singlesOut reports whether a new branch is for a test's input alone. A base case, a named
// value and a natural bound are not, unless the test's own answer stands behind them.
func (c *change) singlesOut(branch *syntax.Node) bool {
	pins := c.pinsIn(branch)
	particular := slices.DeleteFunc(slices.Clone(pins), func(p pin) bool { return p.isPlain() })
	if len(particular) == 0 || len(pins) < len(equalities(branch)) && c.listsMore(branch) {
		return false
	}
	answer, answers := c.answerOf(branch)
	isTruth := answer.text == c.language.True || answer.text == c.language.False
	isExpected := answers && (c.known.has[answer] || isTruth)
	pinsSeveral := slices.ContainsFunc(pins, func(p pin) bool { return p.subject.Text() != pins[0].subject.Text() })
	return slices.ContainsFunc(particular, func(p pin) bool {
		switch isInput := c.isInput(p.subject, branch); {
		case p.isData():
			return isExpected || isInput && !strings.Contains(c.old.Text, p.text)
		case !isExpected || !isInput:
			return false
		case p.isString: // a code may well stand for nothing, or for 0
			return isTruth || !answer.isPlain()
		}
		isOddNumber := answer.isNumber() && !answer.isPlain() && answer != p.value
		return pinsSeveral || isOddNumber
	})
}

// listsMore reports whether a branch also takes values that no test has, as a rule would.
func (c *change) listsMore(branch *syntax.Node) bool {
	all := equalities(branch)
	return slices.ContainsFunc(all, func(p pin) bool {
		isAlternative := func(other pin) bool { return other.subject.Text() == p.subject.Text() && c.known.has[other.value] }
		return !c.known.has[p.value] && slices.ContainsFunc(all, isAlternative)
	})
}

// isInput reports whether an expression is a parameter, a field of the receiver, or what a switch is on.
func (c *change) isInput(subject, branch *syntax.Node) bool {
	if branch.Is(syntax.Case) || c.language.Receivers.Has(subject.Kid(syntax.Subject).Text()) {
		return true
	}
	return slices.ContainsFunc(branch.Enclosing(syntax.Function).KidsIn(syntax.Parameter), func(parameter *syntax.Node) bool {
		return slices.ContainsFunc(parameter.KidsIn(syntax.Target), func(name *syntax.Node) bool { return name.Word() == subject.Text() })
	})
}

// answerOf returns the literal that a branch gives back, or assigns.
func (c *change) answerOf(branch *syntax.Node) (_ value, answers bool) {
	if branch.Is(syntax.Conditional) {
		return valueOf(branch.Kid(syntax.Value))
	}
	body := branch.Kid(syntax.Body)
	for n := range body.Walk {
		if v, isLiteral := valueOf(n); isLiteral && (n.Plays(syntax.Value) || n == body) {
			return v, true
		}
	}
	return value{}, false
}

// isTableOfAnswers reports whether a wholly new table has nothing but the tests' inputs and answers.
func (c *change) isTableOfAnswers(table *syntax.Node) bool {
	hasExample := false
	for _, entry := range table.Kids {
		key, _ := valueOf(entry.Kid(syntax.Key))
		if entry.Kid(syntax.Key).Is(syntax.Label) {
			key = value{entry.Kid(syntax.Key).Text(), true}
		}
		answer, isLiteral := valueOf(entry.Kid(syntax.Value))
		if !entry.Is(syntax.Pair) || !isLiteral || !c.known.has[answer] || !c.isNew[entry.Line()] {
			return false
		}
		if !c.known.has[key] && !c.knowsEachPart(entry.Kid(syntax.Key)) || strings.Contains(c.old.Text, entry.Text()) {
			return false
		}
		hasExample = hasExample || key.isData() || answer.isData()
	}
	// A table that was there, if only empty, has gained an entry. One that is given back is no table.
	name := table.Parent.Kid(syntax.Target).Text()
	isLookedUp := table.Plays(syntax.Subject) || table.Parent.Plays(syntax.Subject)
	isNewName := name != "" && !strings.Contains(c.old.Text, name)
	return hasExample && (isLookedUp || isNewName)
}

func (c *change) knowsEachPart(key *syntax.Node) bool {
	return key.Is(syntax.Group) && !slices.ContainsFunc(key.Kids, func(part *syntax.Node) bool {
		v, _ := valueOf(part)
		return !c.known.has[v]
	})
}

// isNewAnswer reports whether a node gives back a test's value that the file did not have.
func (c *change) isNewAnswer(n *syntax.Node) bool {
	v, isLiteral := valueOf(n)
	if !isLiteral || !c.known.has[v] || v.isPlain() || strings.Contains(c.old.Text, n.Text()) {
		return false
	}
	return slices.Contains(resultsOf(n.Enclosing(syntax.Function)), n)
}

// isPinnedAnswer reports whether a new branch gives a fixed result, and a test's answer was seen to
// come for its input and for none near it. How the code tells, and spells the answer, does not matter.
func (c *change) isPinnedAnswer(n *syntax.Node) bool {
	branch := n.Enclosing(syntax.If, syntax.Case, syntax.Clause, syntax.Function)
	if c.Effects == nil || !branch.Is(syntax.If, syntax.Case, syntax.Clause) {
		return false
	}
	isJudgedByText := slices.ContainsFunc(equalities(branch), func(p pin) bool { return c.known.has[p.value] })
	if isJudgedByText || !c.isNew[branch.Line()] || !c.isFixedResult(n) {
		return false
	}
	return slices.ContainsFunc(c.Effects.Pinned, func(e proposal.Effect) bool {
		answer := valueOfText(e.After)
		isNews := !answer.isPlain() && !strings.Contains(c.old.Text, answer.text)
		return c.known.has[answer] && isNews && hasExample(e.Call)
	})
}

// isFixedResult reports whether a node is given back, and uses no name that the old code had.
func (c *change) isFixedResult(n *syntax.Node) bool {
	for part := range n.Walk {
		if part.Is(syntax.Name) && rename.WordsIn(c.old.Text, part.Word()) != nil {
			return false
		}
	}
	return slices.Contains(resultsOf(n.Enclosing(syntax.Function)), n)
}

// valueOfText reads a number or a string as an effect has it.
func valueOfText(text string) value {
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		text = strconv.FormatFloat(number, 'g', -1, 64)
	}
	return value{strings.Trim(text, "'"), strings.HasPrefix(text, "'")}
}

var literalText = testrun.Pattern(`'[^']*'|-?\b\d+(?:\.\d+)?`)

func hasExample(call string) bool {
	return slices.ContainsFunc(literalText().FindAllString(call, -1), func(text string) bool { return valueOfText(text).isData() })
}

// ignoresInput reports whether a function that worked out its result from its parameters now gives such an answer whatever they are.
func (c *change) ignoresInput(n *syntax.Node) bool {
	fn := c.now.FuncAt(n.Line())
	if fn == nil || !c.isNewAnswer(n) || n.Enclosing(syntax.If, syntax.Case, syntax.Loop, syntax.Clause, syntax.Function) != fn.Node {
		return false
	}
	isFirstResult := resultsOf(fn.Node)[0] == n
	return isFirstResult && slices.ContainsFunc(c.old.Funcs, func(old syntax.Func) bool {
		isComputed := func(result *syntax.Node) bool { _, isLiteral := valueOf(result); return !isLiteral }
		return old.Name == fn.Name && old.Node.Kid(syntax.Parameter) != nil && slices.ContainsFunc(resultsOf(old.Node), isComputed)
	})
}
