package search

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// choice is something that may be meant, and how often it is.
type choice struct {
	text  string
	prior float64
}

// mistakenFor lists what may be meant where a binary operator stands.
func mistakenFor(op string) []choice {
	switch op {
	case "<":
		return []choice{{"<=", 1}, {">", .55}, {">=", .35}, {"==", .08}, {"!=", .06}}
	case "<=":
		return []choice{{"<", 1}, {">=", .5}, {">", .35}, {"==", .12}, {"!=", .04}}
	case ">":
		return []choice{{">=", 1}, {"<", .55}, {"<=", .35}, {"==", .08}, {"!=", .08}}
	case ">=":
		return []choice{{">", 1}, {"<=", .5}, {"<", .35}, {"==", .12}, {"!=", .04}}
	case "==", "===":
		return []choice{{"!" + op[1:], .9}, {"<=", .18}, {">=", .18}, {"<", .08}, {">", .08}, {"===", .1}, {"==", .03}}
	case "!=", "!==":
		return []choice{{"=" + op[1:], 1}, {"<", .14}, {">", .14}, {"<=", .05}, {">=", .05}, {"!==", .1}, {"!=", .03}}
	case "+":
		return []choice{{"-", .9}, {"*", .25}, {"/", .03}, {"|", .01}}
	case "-":
		return []choice{{"+", 1}, {"*", .08}, {"/", .08}, {"%", .03}, {"//", .03}}
	case "*":
		return []choice{{"/", .5}, {"+", .5}, {"//", .3}, {"**", .2}, {"-", .12}, {"%", .06}}
	case "/":
		return []choice{{"//", .8}, {"*", .7}, {"%", .35}, {"-", .12}, {"+", .06}}
	case "//":
		return []choice{{"/", .9}, {"%", .45}, {"*", .45}, {"-", .08}, {"+", .04}}
	case "%":
		return []choice{{"/", .5}, {"//", .6}, {"*", .15}, {"-", .06}, {"&", .03}, {"+", .04}}
	case "**":
		return []choice{{"*", .7}, {"+", .05}}
	case "&":
		return []choice{{"|", .9}, {"^", .35}, {"-", .05}, {"&^", .2}, {"%", .05}}
	case "|":
		return []choice{{"&", .9}, {"^", .35}, {"-", .05}}
	case "^":
		return []choice{{"&", .6}, {"|", .6}, {"**", .4}}
	case "&^":
		return []choice{{"&", .8}, {"|", .3}}
	case "<<":
		return []choice{{">>", 1}}
	case ">>":
		return []choice{{"<<", 1}, {">>>", .2}}
	case ">>>":
		return []choice{{">>", .6}, {"<<", .6}}
	case "&&":
		return []choice{{"||", 1}}
	case "||":
		return []choice{{"&&", 1}, {"??", .3}}
	case "??":
		return []choice{{"||", .6}}
	case "and":
		return []choice{{"or", 1}}
	case "or":
		return []choice{{"and", 1}}
	case "..":
		return []choice{{"..=", 1}}
	case "..=":
		return []choice{{"..", 1}}
	}
	return nil
}

// operators offers another operator or keyword in place of the one at i.
func (s *site) operators(i int) {
	switch {
	case s.Is(i, "is", "in", "not", "of"):
		s.wordOperator(i)
	case s.binds(i) > 0:
		s.binary(i)
		s.regroup(i)
	case s.assigns(i):
		s.assignment(i)
	case s.Is(i, "++"):
		s.replace(one(i), "--", boost(s.countsLoop(i), .15)*.7)
	case s.Is(i, "--"):
		s.replace(one(i), "++", boost(s.countsLoop(i), .3)*.8)
	case s.Is(i, "-", "~"):
		s.replace(span{i, i + 2}, s.text(i+1), .3*boost(s.clues.sign, 4))
	case s.kind(i) == syntax.Keyword:
		s.keyword(i)
	}
}

func (s *site) countsLoop(i int) bool {
	return s.Is(s.parent(i)-1, "for") || s.lang == syntax.Go && s.Is(i+1, "{")
}

func (s *site) binary(i int) {
	left, right, _ := s.operands(i)
	for _, c := range mistakenFor(s.text(i)) {
		s.replace(one(i), c.text, c.prior*s.suits(s.text(i), c.text, left, right))
	}
	if s.lang == syntax.Java && s.Is(i, "==", "!=") && min(s.classOf(left), s.classOf(right)) != number && !s.Is(right.lo, s.null) {
		objects := max(s.classOf(left), s.classOf(right)) >= text
		s.replace(span{left.lo, right.hi}, strings.Trim(s.text(i), "=")+s.src(left)+".equals("+s.src(right)+")", .05*boost(objects, 30))
	}
}

// suits weighs one operator in place of another between two operands. It is 0
// where the result could not compile.
func (s *site) suits(old, op string, left, right span) float64 {
	js := s.lang == syntax.JavaScript
	if op == "//" && !s.python() || op == "**" && s.static || op == "&^" && s.lang != syntax.Go ||
		op == ">>>" && !s.parenthesises() || (op == "??" || op == "===" || op == "!==") && !js {
		return 0
	}
	widest := max(s.classOf(left), s.classOf(right))
	ordering := strings.ContainsAny(op, "<>") && !strings.ContainsAny(old, "<>")
	switch {
	case ordering && (s.Is(right.lo, s.null, "undefined") || widest == boolean):
		return 0
	case (ordering || old == "+") && widest > boolean, old == "%" && widest == text:
		return .02 * boost(s.static, .1)
	case op == "??" && widest == boolean:
		return 0
	case old == "//" && op == "/":
		return boost(s.clues.fraction, 4)
	case op == "+" || op == "-":
		return boost(s.clues.sign, 2)
	case len(old) != len(op) && old[0] == op[0]:
		return boost(s.clues.bounds || s.clues.offByOne, 1.5)
	}
	return 1
}

// regroup offers the brackets that make a looser neighbour bind first.
func (s *site) regroup(i int) {
	left, right, ok := s.operands(i)
	b := s.binds(i)
	if !ok || b != bindsSum && b != bindsOr {
		return
	}
	if op := s.loosest(right); op >= 0 && s.binds(op) == b+1 {
		s.replace(span{left.lo, op}, "("+s.src(span{left.lo, op})+")", .25)
	}
	if op := s.loosest(left); op >= 0 && (s.binds(op) == b+1 || s.Is(op, "-")) {
		s.replace(span{op + 1, right.hi}, "("+s.src(span{op + 1, right.hi})+")", .2)
	}
}

func (s *site) wordOperator(i int) {
	switch {
	case s.lang == syntax.JavaScript && s.frozen(i):
		s.replace(one(i), "of", 1)
		s.replace(one(i), "in", .1)
	case !s.python() || s.binds(i) == 0:
	case s.Is(i, "not"):
		s.replace(span{i, i + 2}, "in", 1)
	case s.Is(i, "in") && !s.Is(i-1, "not"):
		s.replace(one(i), "not in", .9)
	case s.Is(i, "is") && s.Is(i+1, "not"):
		s.replace(span{i, i + 2}, "is", 1)
		s.replace(span{i, i + 2}, "!=", .4*boost(s.Is(i+2, s.null), 0))
	case s.Is(i, "is"):
		s.replace(one(i), "is not", .9)
		s.replace(one(i), "==", .4*boost(s.Is(i+1, s.null), 0))
	}
}

func (s *site) assignment(i int) {
	target, value := s.upTo(i, 0), s.from(i+1, 0)
	v := s.variableAt(target.lo)
	switch op := strings.TrimSuffix(s.text(i), "="); {
	case s.Is(i, ":="):
		if s.lang == syntax.Go && s.lookup(s.text(i-1), i) != nil {
			s.replace(one(i), "=", 1)
		}
	case op != "":
		for _, c := range mistakenFor(op) {
			s.replace(one(i), c.text+"=", c.prior*s.suits(op, c.text, target, value))
		}
		s.replace(one(i), "=", .25)
	case s.frozen(i-1) || !s.starts(target.lo) || target.size() == 1 && v == nil:
	default:
		// A running total that is overwritten never reads itself.
		widest := max(s.classOf(target), s.classOf(value))
		prior := .12 * boost(widest == number, 3) * boost(widest == boolean || widest == object || s.Is(value.lo, s.null), 0) *
			boost(slices.Contains(words(s.src(value)), s.text(target.hi-1)), .2) * boost(s.inLoop(i), 2)
		s.replace(one(i), "+=", prior)
		s.replace(one(i), "-=", prior*.3*affinity(widest, number))
		s.replace(one(i), "*=", prior*.15*affinity(widest, number))
		s.replace(one(i), "|=", prior*.05)
	}
}

func (s *site) keyword(i int) {
	switch s.text(i) {
	case "break":
		s.replace(one(i), "continue", .8*boost(!s.inLoop(i), 0))
	case "continue":
		s.replace(one(i), "break", .8)
	case "if":
		if s.starts(i) && !s.Is(i-1, "else") && s.repeatable(i) {
			s.replace(one(i), map[bool]string{true: "for", false: "while"}[s.lang == syntax.Go], .25)
		}
		if previous := s.sibling(i); s.python() && s.starts(i) && s.Is(previous, "if", "elif") {
			s.replace(one(i), "elif", .08)
		}
	case "elif":
		s.replace(one(i), "if", .08)
	case "while":
		s.strip(one(i), "if", .03*boost(s.Is(i-1, "}") && !s.StartsLine(i), 0))
	case "var":
		if s.lang == syntax.JavaScript {
			s.replace(one(i), "let", .05*boost(s.Is(i-2, "for"), 6))
		}
	case "yield":
		if s.python() && s.Is(i+1, "from") {
			s.replace(span{i, i + 2}, "yield", .2)
		} else if s.python() {
			s.replace(one(i), "yield from", .2)
		}
	}
}

// repeatable reports whether the "if" at i has no "else" and a body that names
// what its condition tests, so that it could be a loop that ends.
func (s *site) repeatable(i int) bool {
	header, body := s.block(i)
	if s.Is(body.hi, "else", "elif") || s.Is(body.hi+1, "else") || s.seek(body, "return", "raise", "throw", "break", "continue") < body.hi {
		return false
	}
	for j := body.lo; j < body.hi; j++ {
		if s.starts(j) && s.word(j) && slices.Contains(words(s.src(header)), s.text(j)) {
			return true
		}
	}
	return false
}
