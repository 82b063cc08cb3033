package mutate

import (
	"slices"
	"strings"
	"unicode"
)

// opposites lists the words that are written for each other, a group at a time.
const opposites = " min max | any all | some every | lo hi mid | low high mid | lower upper | left right | l r | start end stop |" +
	" starts ends | startswith endswith | lstrip rstrip | begin end | first last second | head tail | front back | prev next cur curr current |" +
	" previous next current | old new | src dst dest | source target destination | from to | in out | input output | incoming outgoing |" +
	" x y z | i j k | a b c | m n | p q | u v | row col column | rows cols columns | r c | w h | width height | key value | keys values |" +
	" k v | top bottom | up down | before after | open close | read write | get set | push pop | add remove sub | floor ceil |" +
	" prefix suffix | encode decode | slow fast | parent child | even odd | less greater | shift unshift | debit credit | numerator denominator | 1 2 "

func words(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool {
		isAlphanumeric := unicode.IsLetter(r) || unicode.IsDigit(r)
		return !isAlphanumeric && r != '_'
	})
}

func firstWord(s string) string { return append(words(s), "")[0] }

// isConstantName reports whether a name is written as constants are.
func isConstantName(word string) bool {
	isUpperCase := word == strings.ToUpper(word) && word != strings.ToLower(word)
	return isUpperCase && len(word) > 1
}

// nameParts splits snake_case and camelCase into words in lower case.
func nameParts(name string) []string {
	var b strings.Builder
	last := ' '
	for _, r := range name {
		startsHump := unicode.IsUpper(r) && unicode.IsLower(last)
		startsNumber := unicode.IsDigit(r) && !unicode.IsDigit(last)
		if startsHump || startsNumber {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
		last = r
	}
	return strings.FieldsFunc(b.String(), func(r rune) bool { return r == '_' })
}

// opposed reports whether two names differ by one word and its opposite.
func opposed(a, b string) bool { return opposedParts(nameParts(a), nameParts(b)) }

func opposedParts(a, b []string) bool {
	at, tail := commonEnds(a, b)
	differByOne := len(a) == len(b) && at+tail == len(a)-1
	if !differByOne || !strings.Contains(opposites, " "+a[at]+" ") {
		return false
	}
	for group := range strings.SplitSeq(opposites, "|") {
		if strings.Contains(group, " "+a[at]+" ") && strings.Contains(group, " "+b[at]+" ") {
			return true
		}
	}
	return false
}

// nameSimilarity weighs how easily one name is written for another: from 1 for
// unrelated ones to 4 for opposites and slips of the finger.
func nameSimilarity(a, b string) float64 {
	partsA, partsB := nameParts(a), nameParts(b)
	if opposedParts(partsA, partsB) {
		return 4
	}
	shorter := min(len(a), len(b))
	longestSlip := 1 + min(shorter/5, 1) // one letter, or two in names of five or more
	if shorter > 2 && differing(strings.ToLower(a), strings.ToLower(b)) <= longestSlip {
		return 3.5
	}
	shared := 0
	for _, part := range partsA {
		if slices.Contains(partsB, part) {
			shared++
		}
	}
	return 1 + 4*float64(shared)/float64(max(len(partsA)+len(partsB), 1))
}

// differing returns the length of the longer middle once the common ends are cut.
func differing(a, b string) int {
	head, tail := commonEnds([]byte(a), []byte(b))
	return max(len(a), len(b)) - head - tail
}

// commonEnds returns the length of the common start of a and b, and of the common end of the rest.
func commonEnds[T comparable](a, b []T) (head, tail int) {
	n := min(len(a), len(b))
	for head < n && a[head] == b[head] {
		head++
	}
	for tail < n-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}
