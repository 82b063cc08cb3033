package reply

import (
	"regexp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft/linetext"
)

// RunsOn returns the blocks of an unfinished reply if it has gone on past them to no
// purpose: with a long explanation, or with a block that it has written before.
func RunsOn(text string) []Block {
	const longestTrail = 500 // bytes, which leaves room to announce a further block
	blocks, _ := Blocks(text)
	if len(blocks) == 0 {
		return nil
	}
	last := blocks[len(blocks)-1]
	// A fence in a string that is still open looks like the block's end.
	hasOpenString := strings.Count(last.Code, `"""`)%2 == 1 || strings.Count(last.Code, "'''")%2 == 1
	isIndented := func(line string) bool { return !linetext.IsBlank(line) && len(linetext.Indent(line)) >= 4 }
	if hasOpenString || slices.ContainsFunc(strings.Split(last.Trail, "\n"), isIndented) {
		return nil
	}
	isClosed := strings.HasSuffix(strings.TrimSpace(text), "```") || strings.TrimSpace(last.Trail) != ""
	isRepeat := slices.ContainsFunc(blocks[:len(blocks)-1], func(b Block) bool { return b.Code == last.Code })
	announcesMore := strings.HasSuffix(strings.TrimSpace(last.Trail), ":")
	isSaidAgain := isClosed && isRepeat
	isExplainedAtLength := len(last.Trail) > longestTrail && !announcesMore
	if isSaidAgain || isExplainedAtLength {
		return blocks
	}
	return nil
}

var (
	takesBack = regexp.MustCompile(`^\s*(?:However|But|Wait|Actually)\b`)
	addsTo    = regexp.MustCompile(`\b(?:also|too|as well|same|caller|import)\b`)
)

// TakenBack returns the blocks of an unfinished reply if it has just begun to take the last one back.
// It also reports whether it has done so before.
func TakenBack(text string) (blocks []Block, again bool) {
	isSecondThought := func(prose string) bool { return takesBack.MatchString(prose) && !addsTo.MatchString(prose) }
	blocks, _ = Blocks(text)
	if len(blocks) == 0 || !isSecondThought(blocks[len(blocks)-1].Trail) {
		return nil, false
	}
	return blocks, slices.ContainsFunc(blocks[1:], func(b Block) bool { return isSecondThought(b.Lead) })
}

// GoesInCircles reports whether an unfinished reply ends in the same words over and over.
func GoesInCircles(text string) bool {
	const longestRound, rounds, leastBytes = 200, 4, 400
	words := strings.Fields(text)
	for round := 1; round <= longestRound; round++ {
		repeated, bytes := 0, 0
		for i := len(words) - 1; i >= round && words[i] == words[i-round]; i-- {
			repeated++
			bytes += len(words[i]) + len(" ")
		}
		if repeated >= (rounds-1)*round && bytes >= leastBytes {
			return true
		}
	}
	return false
}
