package search

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/syntax"
)

// constants offers another literal, or a variable, in place of the one at i.
func (s *site) constants(i int) {
	switch {
	case s.kind(i) == syntax.Number:
		s.number(i)
	case s.Is(i, s.yes, s.no) && !s.member(i):
		other := map[string]string{s.yes: s.no, s.no: s.yes}[s.text(i)]
		s.replace(one(i), other, .9*boost(s.Is(i-1, "while") || s.Is(i-2, "while"), .02))
		s.variableFor(one(i), boolean, .06)
		for _, c := range s.checks(i) {
			s.replace(one(i), c.text, c.prior*.15*boost(!s.Is(i-1, "return", "while") && !s.Is(i-2, "while"), .2))
		}
	case s.Is(i, s.null) && s.Is(i-1, "return", "=", ","):
		s.variableFor(one(i), unknown, .1)
		if !s.static {
			s.replace(one(i), "0", .04)
			s.replace(one(i), "[]", .03)
			s.replace(one(i), s.no, .03)
		}
	case !s.static && s.Is(i, "[") && s.Is(i+1, "]") && !s.indexes(i):
		empty := span{i, i + 2}
		s.replace(empty, "[[]]", .08)
		s.replace(empty, "[0]", .03)
		s.replace(empty, "[1]", .03)
		s.variableFor(empty, collection, .08)
		for _, v := range s.visible(i) {
			s.replace(empty, "["+v.name+"]", .05*s.appeal(v))
		}
	}
}

// numeral is a number as it is written.
type numeral struct {
	value  float64
	format func(float64) string // writes another in the same style
	whole  bool
}

func readNumeral(literal string) (numeral, bool) {
	digits, suffix := literal, ""
	letters := "uifLlFdDnj"
	if strings.HasPrefix(strings.ToLower(literal), "0x") {
		letters = "uiLln"
	}
	if at := strings.IndexAny(literal, letters); at > 0 {
		digits = strings.TrimRight(literal[:at], "_")
		suffix = literal[len(digits):]
	}
	if n, err := strconv.ParseInt(digits, 0, 53); err == nil {
		verb, prefix := "%0*d", ""
		if len(digits) > 2 && strings.ContainsAny(digits[1:2], "xXoObB") {
			verb, prefix = "%0*"+strings.ToLower(digits[1:2]), digits[:2]
		}
		if strings.ContainsAny(digits[len(prefix):], "ABCDEF") {
			verb = "%0*X"
		}
		width := min(len(prefix), 1) * (len(digits) - 2)
		return numeral{float64(n), func(v float64) string { return prefix + fmt.Sprintf(verb, width, int64(v)) + suffix }, true}, true
	}
	f, err := strconv.ParseFloat(digits, 64)
	return numeral{value: f, format: func(v float64) string {
		out := strconv.FormatFloat(v, 'g', 12, 64)
		if !strings.ContainsAny(out, ".e") {
			out += ".0"
		}
		return out + suffix
	}}, err == nil
}

func (s *site) number(i int) {
	n, ok := readNumeral(s.text(i))
	if !ok {
		return
	}
	offer := func(v, prior float64) {
		// A negative number needs brackets after an operator, and a signed type.
		if v < 0 && (!s.divides(i-1) && s.Partner(i-1) < i && s.binds(i-1) != bindsCompare || len(s.text(i)) > 3) {
			return
		}
		if v != n.value && !s.idle(i, v) && (!n.whole || v == float64(int64(v))) {
			s.replace(one(i), n.format(v), prior*boost(v < 0 && s.lang == syntax.Rust, .2))
		}
	}
	near := boost(s.clues.offByOne || s.clues.bounds, 1.5) * boost(!n.whole, .5)
	offer(n.value+1, .6*near)
	offer(n.value-1, .7*near*boost(n.value == 0, .35))
	if s.member(i) {
		return
	}
	offer(n.value+2, .05)
	offer(n.value-2, .07*boost(n.value < 2, .3))
	offer(0, .08)
	offer(1, .1)
	offer(-n.value, .1*boost(s.clues.sign, 4))
	offer(n.value*10, .04*boost(n.value >= 10 || !n.whole, 4))
	offer(n.value/10, .15)
	offer(n.value*2, .04)
	offer(n.value/2, .04)
	for _, known := range []float64{7, 10, 12, 24, 26, 60, 100, 256, 365, 1000, 1024, 3600} {
		if ratio := known / n.value; ratio > .55 && ratio < 1.8 && n.value > 4 {
			offer(known, .08)
		}
	}
	for _, shown := range s.clues.numbers {
		v, _ := strconv.ParseFloat(shown, 64)
		offer(v, .03*boost(slices.Contains(s.clues.numbers, s.text(i)), 12)*boost(n.value > 2, 3))
	}
	for _, v := range s.nearbyNumbers(i) {
		offer(v, .05)
	}
	if n.whole && s.Is(i-1, "/") && (s.lang == syntax.Java || s.lang == syntax.Go) {
		s.replace(one(i), s.text(i)+".0", .1*boost(s.clues.fraction, 10))
	}
	s.variableFor(one(i), number, .15*boost(s.Is(i-1, "+=", "-="), 3))
}

// idle reports whether v at token i would add nothing, or multiply by one. To
// drop the operand or the statement says the same more plainly.
func (s *site) idle(i int, v float64) bool {
	if s.binds(i+1) > s.binds(i-1) {
		return false
	}
	return v == 0 && (s.binds(i-1) == bindsSum || s.Is(i-1, "+=", "-=")) || v == 1 && s.Is(i-1, "*", "/", "//", "*=", "/=", "//=") && s.endsOperand(i-2)
}

// nearbyNumbers returns the numbers in the code and the comments round token i.
func (s *site) nearbyNumbers(i int) []float64 {
	const reach, most = 400, 8
	at := s.At(i).Offset
	var found []float64
	for _, field := range strings.FieldsFunc(s.file.Text[max(0, at-reach):min(len(s.file.Text), at+reach)], func(r rune) bool {
		return strings.ContainsRune(" \t\n()[]{},;:%*/+-=<>", r)
	}) {
		if n, ok := readNumeral(strings.TrimSuffix(field, ".")); ok && field[0] <= '9' && len(found) < most && !slices.Contains(found, n.value) {
			found = append(found, n.value)
		}
	}
	return found
}
