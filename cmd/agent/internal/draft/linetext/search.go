package linetext

import "strings"

const (
	// MaxCompared is how many of the wanted lines Closest goes by.
	MaxCompared = 12
	// Unlike is the likeness below which lines have nothing to do with each other.
	Unlike = 0.3
)

// Occurrences returns where the first few copies of want start in all, overlaps
// included. The method of Knuth, Morris and Pratt is linear however much they repeat.
func Occurrences(all, want []string, limit int) []int {
	if len(want) == 0 || len(want) > len(all) {
		return nil
	}
	// border[i] is the length of the longest start of want that also ends want[1:i+1].
	border := make([]int, len(want))
	advance := func(matched int, next string) int {
		for matched > 0 && want[matched] != next {
			matched = border[matched-1]
		}
		if want[matched] == next {
			matched++
		}
		return matched
	}
	for i := 1; i < len(want); i++ {
		border[i] = advance(border[i-1], want[i])
	}
	var found []int
	matched := 0
	for i := 0; i < len(all) && len(found) < limit; i++ {
		matched = advance(matched, all[i])
		if matched == len(want) {
			found = append(found, i+1-matched)
			matched = border[matched-1]
		}
	}
	return found
}

// Closest returns where lines are most like want, and how alike, from 0 to 1.
func Closest(lines, want []string) (best int, score float64) {
	want = want[:min(len(want), MaxCompared)]
	totals := make([]float64, len(lines))
	for offset, wanted := range want {
		like := likeness(wanted)
		for i := offset; i < len(lines); i++ {
			totals[i-offset] += like(lines[i]) / float64(len(want))
		}
	}
	for at, total := range totals {
		if total > score {
			best = at
			score = total
		}
	}
	return best, score
}

// likeness returns a measure of how many pairs of adjacent bytes a line shares
// with want, from 0 to 1.
func likeness(want string) func(string) float64 {
	want = strings.TrimSpace(want)
	pairs := make([]bool, 1<<16)
	pair := func(s string, i int) int { return int(s[i-1])<<8 | int(s[i]) }
	for i := 1; i < len(want); i++ {
		pairs[pair(want, i)] = true
	}
	return func(line string) float64 {
		line = strings.TrimSpace(line)
		if line == want {
			return 1
		}
		shared := 0
		for i := 1; i < len(line); i++ {
			if pairs[pair(line, i)] {
				shared++
			}
		}
		return float64(shared) / float64(max(len(line), len(want)))
	}
}
