package proposal

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Apply returns the bytes that the change makes of before, which is empty for a
// create. It checks both hashes and the exact-once rule. A delete gives nil.
func (c Change) Apply(before []byte) ([]byte, error) {
	if err := c.validate(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if c.Action != ActionCreate && Hash(before) != c.Before {
		return nil, fmt.Errorf("%s: %w", c.Path, ErrStale)
	}
	if c.Action == ActionDelete {
		return nil, nil
	}
	after, err := splice(before, c.Edits)
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrInvalid, c.Path, err)
	}
	if Hash(after) != c.After {
		return nil, fmt.Errorf("%w: %s: its edits do not give the hash that it names", ErrInvalid, c.Path)
	}
	return after, nil
}

// splice replaces the old text of each edit by its new text.
func splice(before []byte, edits []Edit) ([]byte, error) {
	type placed struct {
		Edit
		at int
	}
	offsets, err := locateAll(before, edits)
	if err != nil {
		return nil, err
	}
	all := make([]placed, len(edits))
	size := len(before)
	for i, e := range edits {
		all[i] = placed{e, offsets[i]}
		size += len(e.New)
	}
	slices.SortFunc(all, func(a, b placed) int { return cmp.Compare(a.at, b.at) })
	after := make([]byte, 0, size)
	done := 0
	for _, e := range all {
		if e.at < done {
			return nil, fmt.Errorf("two edits overlap on line %d", lineAt(before, e.at))
		}
		after = append(append(after, before[done:e.at]...), e.New...)
		done = e.at + len(e.Old)
	}
	return append(after, before[done:]...), nil
}

// A MatchError says that a text does not occur exactly once.
type MatchError struct {
	Count int   // counting stops at 1,000
	Lines []int // where the first ten start
}

// maxCount is the number of matches at which the search for more stops.
const maxCount = 1000

func (e *MatchError) Error() string {
	if e.Count == 0 {
		return "the old text occurs 0 times, and must occur exactly once"
	}
	count := strconv.Itoa(e.Count)
	if e.Count == maxCount {
		count += " or more"
	}
	lines := make([]string, len(e.Lines))
	for i, line := range e.Lines {
		lines[i] = strconv.Itoa(line)
	}
	if e.Count > len(lines) {
		lines = append(lines, "...")
	}
	return fmt.Sprintf("the old text occurs %s times (lines %s), and must occur exactly once", count, strings.Join(lines, ", "))
}

// Locate returns the offset of the one occurrence of text in content, or a
// *MatchError. Overlaps count: "aa" occurs twice in "aaa". The empty text
// occurs once only in empty content.
func Locate(content []byte, text string) (int, error) {
	var found []int
	needle := []byte(text)
	for from := 0; from <= len(content) && len(found) < maxCount; {
		i := bytes.Index(content[from:], needle)
		if i < 0 {
			break
		}
		found = append(found, from+i)
		from += i + 1
	}
	if len(found) == 1 {
		return found[0], nil
	}
	err := &MatchError{Count: len(found)}
	for _, at := range found[:min(len(found), 10)] {
		err.Lines = append(err.Lines, lineAt(content, at))
	}
	return 0, err
}

func lineAt(content []byte, offset int) int {
	return bytes.Count(content[:offset], []byte("\n")) + 1
}
