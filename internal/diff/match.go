package diff

import (
	"cmp"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

const (
	// Texts with more than maxDirect lines are first cut at anchors, since go-diff's time
	// grows with the lines times the changes.
	maxDirect = 2000
	// Once timeLimit has passed, go-diff gets only minStretchTime for each stretch.
	// Lines that it has not matched by then count as changed.
	timeLimit      = 2 * time.Second
	minStretchTime = 10 * time.Millisecond
)

// A pair is the index of a line in one text, and of an equal one in the other.
type pair struct{ a, b int }

// match marks the lines of a and of b that form their common subsequence.
func match(a, b []string) (keepA, keepB []bool) {
	keepA, keepB = make([]bool, len(a)), make([]bool, len(b))
	deadline := time.Now().Add(timeLimit)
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
	// Find the longest run of lines whose partners rise. ends[n] is the line of a that
	// ends a run of n+1 lines with the lowest last partner.
	var ends []int
	previous := slices.Repeat([]int{none}, len(a)) // the line before each in its run
	for i, j := range partner {
		if j < 0 {
			continue
		}
		n, _ := slices.BinarySearchFunc(ends, j, func(line, j int) int { return cmp.Compare(partner[line], j) })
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
	for min(len(a), len(b)) > 0 && a[0] == b[0] {
		keepA[0], keepB[0] = true, true
		a, b = a[1:], b[1:]
		keepA, keepB = keepA[1:], keepB[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		return
	}
	ids := runeOfLine(a, b)
	runesA, indexA := sharedRunes(a, ids)
	runesB, indexB := sharedRunes(b, ids)
	differ := diffmatchpatch.New()
	differ.DiffTimeout = max(time.Until(deadline), minStretchTime)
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

// runeOfLine gives a rune to each line that is in both texts, since go-diff compares
// runes. Any other line cannot match and gets 0, which spares go-diff most of its
// work. When the runes run out, the remaining lines get 0 too; go-diff's own line mode
// panics in that case.
func runeOfLine(a, b []string) map[string]rune {
	ids := make(map[string]rune, min(len(a), maxDirect))
	for _, line := range a {
		ids[line] = 0
	}
	next := rune(1)
	for _, line := range b {
		id, inA := ids[line]
		needsRune := inA && id == 0
		if needsRune && next <= utf8.MaxRune {
			ids[line] = next
			for next++; next <= utf8.MaxRune && !utf8.ValidRune(next); {
				next++
			}
		}
	}
	return ids
}

// sharedRunes returns the runes of the lines that are in both texts, and where each line
// is.
func sharedRunes(lines []string, ids map[string]rune) (runes []rune, index []int) {
	for i, line := range lines {
		if id := ids[line]; id != 0 {
			runes = append(runes, id)
			index = append(index, i)
		}
	}
	return runes, index
}
