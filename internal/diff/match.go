package diff

import (
	"cmp"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

const (
	// maxDirect is how many lines go-diff gets at once, where there is a choice.
	// Its time grows with the lines times the changes.
	maxDirect = 2000
	// Past patience, go-diff gets only a moment for each stretch, and calls what
	// it has not matched by then changed.
	patience = 2 * time.Second
	moment   = 10 * time.Millisecond
)

// A pair is the index of a line in one text, and of an equal one in the other.
type pair struct{ a, b int }

// match marks the lines of a and of b that form their common subsequence.
func match(a, b []string) (keepA, keepB []bool) {
	keepA, keepB = make([]bool, len(a)), make([]bool, len(b))
	deadline := time.Now().Add(patience)
	var from pair
	for _, to := range append(anchors(a, b), pair{len(a), len(b)}) {
		matchStretch(a[from.a:to.a], b[from.b:to.b], keepA[from.a:], keepB[from.b:], deadline)
		if to.a < len(a) {
			keepA[to.a], keepB[to.b] = true, true
		}
		from = pair{to.a + 1, to.b + 1}
	}
	return keepA, keepB
}

// anchors cuts long texts into stretches, as patience diff does: at the longest
// run, in order, of the lines that occur just once in each.
func anchors(a, b []string) []pair {
	if len(a)+len(b) <= maxDirect {
		return nil
	}
	const none, several = -1, -2
	first := make(map[string]int, len(a))
	partner := slices.Repeat([]int{none}, len(a)) // for each line of a, its place in b
	for i, line := range a {
		if earlier, ok := first[line]; ok {
			partner[earlier] = several
		} else {
			first[line] = i
		}
	}
	for j, line := range b {
		if i, ok := first[line]; ok && partner[i] == none {
			partner[i] = j
		} else if ok {
			partner[i] = several
		}
	}
	// ends[n] is the line of a that ends the best rising run of n+1 places.
	ends, previous := []int{}, slices.Repeat([]int{none}, len(a))
	for i, j := range partner {
		if j < 0 {
			continue
		}
		n, _ := slices.BinarySearchFunc(ends, j, func(end, j int) int { return cmp.Compare(partner[end], j) })
		if n > 0 {
			previous[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	run := make([]pair, len(ends), len(ends)+1)
	for n := len(ends) - 1; n >= 0; n-- {
		i := ends[n]
		if n+1 < len(run) {
			i = previous[run[n+1].a]
		}
		run[n] = pair{i, partner[i]}
	}
	return run
}

func matchStretch(a, b []string, keepA, keepB []bool, deadline time.Time) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		keepA[0], keepB[0] = true, true
		a, b, keepA, keepB = a[1:], b[1:], keepA[1:], keepB[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		return
	}
	ids := runeOfLine(a, b)
	runesA, indexA := shared(a, ids)
	runesB, indexB := shared(b, ids)
	differ := diffmatchpatch.New()
	differ.DiffTimeout = max(time.Until(deadline), moment)
	for _, d := range differ.DiffMainRunes(runesA, runesB, false) {
		n := utf8.RuneCountInString(d.Text)
		if d.Type == diffmatchpatch.DiffEqual {
			for i := range n {
				keepA[indexA[i]], keepB[indexB[i]] = true, true
			}
		}
		if d.Type != diffmatchpatch.DiffInsert {
			indexA = indexA[n:]
		}
		if d.Type != diffmatchpatch.DiffDelete {
			indexB = indexB[n:]
		}
	}
}

// runeOfLine gives a rune to each line that is on both sides, since go-diff
// compares runes. The other lines cannot match and get 0, which spares it most
// of its work. So do lines past the last rune, on which its own line mode panics.
func runeOfLine(a, b []string) map[string]rune {
	ids := make(map[string]rune, min(len(a), maxDirect))
	for _, line := range a {
		ids[line] = 0
	}
	next := rune(1)
	for _, line := range b {
		if id, inA := ids[line]; inA && id == 0 && next <= utf8.MaxRune {
			ids[line] = next
			for next++; next <= utf8.MaxRune && !utf8.ValidRune(next); {
				next++
			}
		}
	}
	return ids
}

func shared(lines []string, ids map[string]rune) (runes []rune, index []int) {
	for i, line := range lines {
		if id := ids[line]; id != 0 {
			runes, index = append(runes, id), append(index, i)
		}
	}
	return runes, index
}
