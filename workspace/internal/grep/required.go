package grep

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// required returns needles such that every match of re holds at least one of them. It
// returns nil if it finds none that would save time.
func required(re *syntax.Regexp) []needle {
	var best []needle
	consider := func(needles []needle) {
		if cost(needles) < cost(best) {
			best = needles
		}
	}
	switch re.Op {
	case syntax.OpLiteral:
		fold := re.Flags&syntax.FoldCase != 0
		for run := range strings.FieldsFuncSeq(string(re.Rune), func(r rune) bool { return !searchable(r, fold) }) {
			consider(literalNeedles(run, fold))
		}
	case syntax.OpCharClass:
		consider(classNeedles(re.Rune))
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, sub := range re.Sub {
			consider(required(sub))
		}
	case syntax.OpAlternate:
		var all []needle
		for _, sub := range re.Sub {
			needles := required(sub)
			if needles == nil {
				return nil
			}
			all = append(all, needles...)
		}
		consider(all)
	}
	return best
}

// searchable reports whether a needle can stand for r. U+FFFD also matches any
// invalid byte, and needles fold only ASCII.
func searchable(r rune, fold bool) bool {
	if r == utf8.RuneError {
		return false
	}
	if !fold || r < utf8.RuneSelf {
		return true
	}
	hasOneCase := unicode.SimpleFold(r) == r && unicode.ToLower(r) == r
	return hasOneCase
}

func literalNeedles(text string, fold bool) []needle {
	if !fold {
		return []needle{newNeedle(text, false)}
	}
	text = strings.ToLower(text)
	needles := []needle{newNeedle(text, true)}
	// Two ASCII letters have a third case: the Kelvin sign and the long s.
	if strings.Contains(text, "k") {
		needles = append(needles, newNeedle("\u212a", false))
	}
	if strings.Contains(text, "s") {
		needles = append(needles, newNeedle("\u017f", false))
	}
	return needles
}

func classNeedles(ranges []rune) (needles []needle) {
	for pair := range slices.Chunk(ranges, 2) {
		for r := pair[0]; r <= pair[1]; r++ {
			if len(needles) == 8 || !searchable(r, false) {
				return nil
			}
			needles = append(needles, newNeedle(string(r), false))
		}
	}
	return needles
}

// cost estimates the time that needles take for each byte of text, where running
// the automaton on every line takes 1.
func cost(needles []needle) (total float64) {
	if needles == nil {
		return 1
	}
	for _, n := range needles {
		total += n.cost()
	}
	return total
}
