package mutate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// constants offers another literal, or a variable, in place of n.
func (l *line) constants(n *node) {
	switch {
	case l.At(n.Op).Kind == syntax.Number && n.Is(syntax.Literal, syntax.Member):
		l.otherNumber(n)
	case l.isTruth(n):
		l.otherTruth(n)
	}
}

func (l *line) otherTruth(n *node) {
	endless := n.Plays(syntax.Condition) && n.Parent.Is(syntax.Loop)
	l.replace(n, l.True, l.prior("truth.flip")*l.when(endless, "truth.flip.endless"))
	l.replace(n, l.False, l.prior("truth.flip")*l.when(endless, "truth.flip.endless"))
	l.variableFor(n, spec.Boolean, l.prior("truth.variable"))
	for _, c := range l.checks(n.Lo) {
		l.replace(n, c.text, c.prior*l.prior("truth.check")*l.when(!endless && !l.isReturned(n), "truth.check.not-returned"))
	}
}

// variableFor offers a variable in place of a literal.
func (l *line) variableFor(n *node, want spec.Category, mass float64) {
	var choices []choice
	for _, v := range l.visible(n.Lo) {
		isUnsure := v.category == spec.Unknown || want == spec.Unknown
		mayFit := isUnsure || v.category == want
		if !l.Static || mayFit {
			choices = append(choices, choice{v.name, l.compatibility(want, v.category) * l.relevance(v)})
		}
	}
	l.share(n.Span, choices, mass)
}

// A numeral is a number as it is written.
type numeral struct {
	value  float64
	format func(float64) string // writes another in the same style
	whole  bool
}

func readNumeral(literal string) (numeral, bool) {
	digits := literal
	suffix := ""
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
		format := func(v float64) string { return prefix + fmt.Sprintf(verb, width, int64(v)) + suffix }
		return numeral{value: float64(n), format: format, whole: true}, true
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

func (l *line) otherNumber(literal *node) {
	n, ok := readNumeral(literal.Word())
	if !ok {
		return
	}
	// A negative number needs brackets after an operator, and a signed type.
	afterOperator := literal.Plays(syntax.Right, syntax.Subject) && l.operatorOf(literal.Parent) != comparison
	isShort := literal.Is(syntax.Literal) && len(literal.Word()) <= 3
	mayBeNegative := isShort && !afterOperator
	offer := func(v, prior float64) {
		signFits := v >= 0 || mayBeNegative
		typeFits := !n.whole || v == float64(int64(v))
		canBeWritten := signFits && typeFits
		isUseful := v != n.value && !isNeutral(literal, v)
		if canBeWritten && isUseful {
			l.rewrite(token(literal.Op), n.format(v), prior*l.when(v < 0 && l.MostlyUnsigned, "number.unsigned"))
		}
	}
	near := l.when(l.symptoms.offByOne || l.symptoms.bounds, "number.near.symptom") * l.when(!n.whole, "number.near.real")
	// In a comparison, a change of operator often has the same effect: "< 5" is "<= 4".
	near *= l.when(hasOperator(literal.Parent, "< <= > >="), "number.near.compared")
	offer(n.value+1, l.prior("number.next")*near)
	offer(n.value-1, l.prior("number.previous")*near*l.when(n.value == 0, "number.previous.zero"))
	if literal.Is(syntax.Member) {
		return
	}
	offer(n.value+2, l.prior("number.plus-two"))
	offer(n.value-2, l.prior("number.minus-two")*l.when(n.value < 2, "number.minus-two.small"))
	offer(0, l.prior("number.zero"))
	offer(1, l.prior("number.one"))
	offer(-n.value, l.prior("number.negative")*l.when(l.symptoms.sign, "number.negative.sign"))
	offer(n.value*10, l.prior("number.tenfold")*l.when(n.value >= 10 || !n.whole, "number.tenfold.large"))
	offer(n.value/10, l.prior("number.tenth"))
	offer(n.value*2, l.prior("number.double"))
	offer(n.value/2, l.prior("number.half"))
	for _, known := range []float64{7, 10, 12, 24, 26, 60, 100, 256, 365, 1000, 1024, 3600} {
		ratio := known / n.value
		isClose := ratio > .55 && ratio < 1.8
		if isClose && n.value > 4 {
			offer(known, l.prior("number.well-known"))
		}
	}
	for _, shown := range l.symptoms.numbers {
		v, _ := strconv.ParseFloat(shown, 64)
		offer(v, l.prior("number.shown")*l.when(slices.Contains(l.symptoms.numbers, literal.Word()), "number.shown.both")*l.when(n.value > 2, "number.shown.large"))
	}
	for _, v := range l.nearbyNumbers(literal.Op) {
		offer(v, l.prior("number.nearby"))
	}
	isWholeDivisor := n.whole && l.Is(literal.Lo-1, "/")
	if isWholeDivisor && l.UntypedNumerals {
		l.replace(literal, literal.Word()+".0", l.prior("number.real")*l.when(l.symptoms.fraction, "number.real.fraction"))
	}
	l.variableFor(literal, spec.Number, l.prior("number.variable")*l.when(hasOperator(literal.Parent, "+= -="), "number.variable.step"))
}

// isNeutral reports whether v in place of n would add nothing, or multiply by
// one. To drop the operand or the statement says the same more plainly.
func isNeutral(n *node, v float64) bool {
	if !n.Plays(syntax.Right, syntax.Value) {
		return false
	}
	addsZero := v == 0 && hasOperator(n.Parent, "+ - += -=")
	scalesByOne := v == 1 && hasOperator(n.Parent, "* / // *= /= //=")
	return addsZero || scalesByOne
}

// nearbyNumbers returns the numbers in the code and the comments round token i.
func (l *line) nearbyNumbers(i int) []float64 {
	const reach, most = 400, 8
	at := l.At(i).Offset
	var found []float64
	for _, field := range strings.FieldsFunc(l.Text[max(0, at-reach):min(len(l.Text), at+reach)], func(r rune) bool {
		return strings.ContainsRune(" \t\n()[]{},;:%*/+-=<>", r)
	}) {
		n, ok := readNumeral(strings.TrimSuffix(field, "."))
		isNumber := ok && field[0] <= '9' // and not a word such as "inf"
		isNew := isNumber && !slices.Contains(found, n.value)
		if isNew && len(found) < most {
			found = append(found, n.value)
		}
	}
	return found
}
