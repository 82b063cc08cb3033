package grep

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strings"
)

// These are relative times. Running the automaton on one byte takes 1.
const (
	indexByteCost = 0.015 // for a byte that bytes.IndexByte passes
	pairCost      = 0.06  // for a byte that skipToPair passes
	stopCost      = 8     // where either stops
	lineCost      = 40    // where the needle is really there
)

// A needle is literal text. It is looked for by its rarest bytes, which is many
// times faster than bytes.Index.
type needle struct {
	text         string
	fold         bool // text is in lower case, and ASCII case does not count
	rarest, next int  // the offsets of the two rarest bytes
	byPair       bool // the rarest alone would stop the search too often, or has two cases
}

func newNeedle(text string, fold bool) needle {
	n := needle{text: text, fold: fold}
	for i := 1; i < len(text); i++ {
		if f := frequency(text[i]); f < frequency(text[n.rarest]) {
			n.rarest, n.next = i, n.rarest
		} else if n.next == n.rarest || f < frequency(text[n.next]) {
			n.next = i
		}
	}
	rarest := text[n.rarest]
	hasTwoCases := fold && isLower(rarest)
	stopsTooOften := indexByteCost+stopCost*frequency(rarest) > pairCost
	pairIsQuicker := len(text) > 1 && stopsTooOften
	n.byPair = hasTwoCases || pairIsQuicker
	return n
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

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

// cost estimates the time that n takes for each byte of text.
func (n *needle) cost() float64 {
	hits := frequency(n.text[n.rarest])
	search := indexByteCost + stopCost*hits
	if n.byPair {
		search = pairCost + stopCost*hits*frequency(n.text[n.next])
	}
	for i := range min(len(n.text), 8) {
		if i != n.rarest {
			hits *= math.Sqrt(frequency(n.text[i])) // the square root allows for bytes that tend to occur together
		}
	}
	return search + lineCost*hits
}

// index returns the first place in b, from from on, that holds n, or len(b).
func (n *needle) index(b []byte, from int) int {
	for last := len(b) - len(n.text); from <= last; from++ {
		if n.byPair {
			from = n.skipToPair(b, from)
		} else if skip := bytes.IndexByte(b[from+n.rarest:], n.text[n.rarest]); skip >= 0 {
			from += skip
		} else {
			break
		}
		if from <= last && n.equals(b[from:from+len(n.text)]) {
			return from
		}
	}
	return len(b)
}

// skipToPair passes places where n cannot start because one of its two rarest
// bytes is missing. It tries sixteen at a time, in two machine words.
func (n *needle) skipToPair(b []byte, from int) int {
	const ones, highs, caseBits = 0x0101010101010101, 0x8080808080808080, 0x2020202020202020
	ignored := uint64(0)
	if n.fold {
		ignored = caseBits
	}
	wantP, wantQ := ones*uint64(n.text[n.rarest]), ones*uint64(n.text[n.next])
	p, q := b[from+n.rarest:], b[from+n.next:]
	word := binary.LittleEndian
	at := 0
	for end := min(len(p), len(q)) - 16; at <= end; at += 16 {
		p, q := (*[16]byte)(p[at:at+16]), (*[16]byte)(q[at:at+16])
		// A byte of these is zero where both bytes are right.
		low := (word.Uint64(p[:]) ^ wantP | (word.Uint64(q[:]) ^ wantQ)) &^ ignored
		high := (word.Uint64(p[8:]) ^ wantP | (word.Uint64(q[8:]) ^ wantQ)) &^ ignored
		if zeros := (low - ones) &^ low & highs; zeros != 0 {
			return from + at + bits.TrailingZeros64(zeros)/8
		}
		if zeros := (high - ones) &^ high & highs; zeros != 0 {
			return from + at + 8 + bits.TrailingZeros64(zeros)/8
		}
	}
	return from + at
}

func (n *needle) equals(b []byte) bool {
	for i, c := range b {
		if c == n.text[i] {
			continue
		}
		if !n.fold || !isCapitalOf(c, n.text[i]) {
			return false
		}
	}
	return true
}

func isCapitalOf(c, lower byte) bool { return isLower(lower) && c == lower&^0x20 }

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
