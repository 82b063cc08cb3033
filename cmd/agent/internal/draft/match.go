package draft

import "countersign/proposal"

// maxMatches is where a proposal.MatchError stops counting.
const maxMatches = 1000

// occurrences returns where the first few copies of want start in all, overlaps
// included. The method of Knuth, Morris and Pratt is linear however much they repeat.
func occurrences[T comparable](all, want []T, limit int) []int {
	if len(want) == 0 || len(want) > len(all) {
		return nil
	}
	// border[i] is the length of the longest start of want that also ends want[1:i+1].
	border := make([]int, len(want))
	advance := func(matched int, next T) int {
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
	for i, matched := 0, 0; i < len(all) && len(found) < limit; i++ {
		if matched = advance(matched, all[i]); matched == len(want) {
			found, matched = append(found, i+1-matched), border[matched-1]
		}
	}
	return found
}

func matchError(found []int, lineOf func(at int) int) error {
	const listed = 10
	err := &proposal.MatchError{Count: len(found)}
	for _, at := range found[:min(len(found), listed)] {
		err.Lines = append(err.Lines, lineOf(at))
	}
	return err
}
