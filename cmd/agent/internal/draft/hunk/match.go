package hunk

import "countersign/proposal"

// MaxMatches is where a proposal.MatchError stops counting.
const MaxMatches = 1000

func MatchError(found []int, lineOf func(at int) int) error {
	const listed = 10
	err := &proposal.MatchError{Count: len(found)}
	for _, at := range found[:min(len(found), listed)] {
		err.Lines = append(err.Lines, lineOf(at))
	}
	return err
}
