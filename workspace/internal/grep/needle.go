package grep

import (
	"bytes"
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A needle is literal text. It is looked for by its rarest byte, because
// bytes.IndexByte is many times faster than bytes.Index.
type needle struct {
	text string
	fold bool // text is in lower case, and ASCII case does not count
	rare byte
	at   int // of rare in text
}

// required returns needles of which every match of re holds one, or nil if it
// knows none that would save time.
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
	return r != utf8.RuneError && (!fold || r < utf8.RuneSelf || unicode.SimpleFold(r) == r)
}

func literalNeedles(text string, fold bool) []needle {
	n := needle{text: text, fold: fold}
	if fold {
		n.text = strings.ToLower(text)
	}
	for i := range len(n.text) {
		if frequency(n.text[i]) <= frequency(n.text[n.at]) {
			n.rare, n.at = n.text[i], i
		}
	}
	needles := []needle{n}
	if !fold {
		return needles
	}
	if 'a' <= n.rare && n.rare <= 'z' {
		n.rare -= 'a' - 'A'
		needles = append(needles, n)
	}
	// Two ASCII letters have a third case: the Kelvin sign and the long s.
	if strings.Contains(n.text, "k") {
		needles = append(needles, literalNeedles("\u212a", false)...)
	}
	if strings.Contains(n.text, "s") {
		needles = append(needles, literalNeedles("\u017f", false)...)
	}
	return needles
}

func classNeedles(ranges []rune) (needles []needle) {
	for pair := range slices.Chunk(ranges, 2) {
		for r := pair[0]; r <= pair[1]; r++ {
			if len(needles) == 8 || !searchable(r, false) {
				return nil
			}
			needles = append(needles, literalNeedles(string(r), false)...)
		}
	}
	return needles
}

// frequency guesses the share of source code that is c. A bad guess costs only
// time.
func frequency(c byte) float64 {
	const commonestFirst = " e\tt\nr0nasio,cdl.()fup/x1mg\"=h_b2v:ySATER3{}IC46N8OP5DLMFk-w97*B[]U'VG;XH\\W&K<>!+zYq%j`|Z#Q$J@?^~"
	rank := strings.IndexByte(commonestFirst, c)
	if rank < 0 {
		rank = len(commonestFirst)
		if c >= 0xc0 {
			rank -= 10 // a script has few lead bytes, so each is common
		}
	}
	return 0.06 * math.Pow(0.945, float64(rank))
}

// cost estimates the time for each byte of text, where running the automaton on
// every line takes 1.
func cost(needles []needle) (total float64) {
	const pass, stop, line = 0.015, 6, 40
	if needles == nil {
		return 1
	}
	for _, n := range needles {
		hits := frequency(n.rare)
		total += pass + stop*hits
		for i := range min(len(n.text), 8) {
			if i != n.at {
				hits *= math.Sqrt(frequency(n.text[i])) // letters keep company
			}
		}
		total += line * hits
	}
	return total
}

// index returns the first place in b, from from on, that holds n, or len(b).
func (n *needle) index(b []byte, from int) int {
	for last := len(b) - len(n.text); from <= last; from++ {
		skip := bytes.IndexByte(b[from+n.at:], n.rare)
		if from += skip; skip < 0 || from > last {
			break
		}
		if n.is(b[from : from+len(n.text)]) {
			return from
		}
	}
	return len(b)
}

func (n *needle) is(b []byte) bool {
	for i, c := range b {
		if c != n.text[i] && (!n.fold || c < 'A' || c > 'Z' || c|0x20 != n.text[i]) {
			return false
		}
	}
	return true
}

// A finder finds the lines of a block that hold a needle.
type finder struct {
	needles []needle
	block   []byte
	next    []int // where each needle was last found, so that none is sought twice
}

func newFinder(needles []needle) finder {
	return finder{needles: needles, next: make([]int, len(needles))}
}

func (f *finder) reset(block []byte) {
	f.block = block
	for i := range f.next {
		f.next[i] = -1
	}
}

// nextLine returns the start of the first line, from the one that starts at
// from, that may match, or -1.
func (f *finder) nextLine(from int) int {
	if f.needles == nil {
		return from
	}
	first := len(f.block)
	for i := range f.needles {
		if f.next[i] < from {
			f.next[i] = f.needles[i].index(f.block, from)
		}
		first = min(first, f.next[i])
	}
	if first == len(f.block) {
		return -1
	}
	return from + bytes.LastIndexByte(f.block[from:first], '\n') + 1
}
