package patch

import (
	"context"
	"slices"
	"strings"
)

// A lineIndex finds runs of lines in a text. It looks only where the rarest line of a
// run stands, so that the cost of a search does not grow with the text.
//
// A search stops early when the context ends. The caller then drops its result.
type lineIndex struct {
	ctx   context.Context
	lines []string
	// These are made on first use. A diff that fits where it says needs neither.
	places, headings map[string][]int
}

func (x *lineIndex) hasAt(at int, want []string) bool {
	inRange := at >= 0 && at+len(want) <= len(x.lines)
	return inRange && slices.Equal(x.lines[at:at+len(want)], want)
}

// rarest returns the places of the rarest line of want, and that line's index in want.
func (x *lineIndex) rarest(want []string) (places []int, offset int) {
	if x.places == nil {
		x.places = make(map[string][]int, len(x.lines))
		for i, line := range x.lines {
			x.places[line] = append(x.places[line], i)
		}
	}
	for i, line := range want {
		if found := x.places[line]; i == 0 || len(found) < len(places) {
			places, offset = found, i
		}
	}
	return places, offset
}

// find returns the first few places at which want starts, from a line on.
func (x *lineIndex) find(want []string, from, limit int) (found []int) {
	places, offset := x.rarest(want)
	first, _ := slices.BinarySearch(places, from+offset)
	for _, place := range places[first:] {
		if len(found) == limit || x.ctx.Err() != nil {
			break
		}
		if x.hasAt(place-offset, want) {
			found = append(found, place-offset)
		}
	}
	return found
}

func (x *lineIndex) has(want []string) bool { return x.find(want, 0, 1) != nil }

// nearest returns the start of want that is nearest to a line, or -1. Of two that
// are as near, it takes the later, as git does.
func (x *lineIndex) nearest(want []string, line int) int {
	places, offset := x.rarest(want)
	middle := line + offset
	next, _ := slices.BinarySearch(places, middle)
	earlier, later := places[:next], places[next:]
	for len(earlier)+len(later) > 0 && x.ctx.Err() == nil {
		var place int
		last := len(earlier) - 1
		if last < 0 || len(later) > 0 && later[0]-middle <= middle-earlier[last] {
			place, later = later[0], later[1:]
		} else {
			place, earlier = earlier[last], earlier[:last]
		}
		if x.hasAt(place-offset, want) {
			return place - offset
		}
	}
	return -1
}

// heading returns the first line, from a line on, that a hunk's header may mean, or
// -1. The header may have the whole line, or only its start, as in "def total".
func (x *lineIndex) heading(text string, from int) int {
	if x.headings == nil {
		x.headings = map[string][]int{}
		for i, line := range x.lines {
			whole := strings.TrimSpace(line)
			x.headings[whole] = append(x.headings[whole], i)
			if start := headingStart(whole); start != whole {
				x.headings[start] = append(x.headings[start], i)
			}
		}
	}
	places := x.headings[text]
	if places == nil {
		places = x.headings[headingStart(text)]
	}
	if next, _ := slices.BinarySearch(places, from); next < len(places) {
		return places[next]
	}
	return -1
}

// headingStart leaves out a definition's parameters, and what opens its body.
func headingStart(line string) string {
	start, _, _ := strings.Cut(line, "(")
	return strings.TrimRight(start, ":{ ")
}
