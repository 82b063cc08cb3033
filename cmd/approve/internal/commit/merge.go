package commit

import (
	"errors"
	"fmt"
	"strings"

	"countersign/internal/diff"
)

// A version is the content of a file. The zero version is no file.
type version struct {
	text   string
	exists bool
}

func present(text string) version { return version{text, true} }

// carryOver makes the change from before to after in target, which differs from
// before by the user's own edits. Its errors say why a committed target cannot
// take the change.
func carryOver(before, after, target version) (version, error) {
	switch {
	case target == before, target == after:
		return after, nil
	case !target.exists:
		return version{}, errors.New("it edits the file, which is not committed")
	case !before.exists:
		return version{}, errors.New("it creates the file, and another of that name is committed")
	case !after.exists:
		return version{}, errors.New("it deletes the file, which has changes that are not committed")
	case hasChange(before.text, after.text, target.text):
		return target, nil
	}
	merged, err := mergeLines(before.text, after.text, target.text)
	return present(merged), err
}

// hasChange reports whether target has the change already, as it does after a "git
// add". If so, going from before to after and then to target changes no more lines
// than going straight to target.
func hasChange(before, after, target string) bool {
	return linesApart(before, after)+linesApart(after, target) <= linesApart(before, target)
}

func linesApart(a, b string) int {
	added, removed := diff.Count(diff.Lines(a, b))
	return added + removed
}

// mergeLines returns before with the changes of both after and target. Unlike git's
// merge, it takes changes to neighbouring lines: a person who works on a function
// edits next to its fault.
func mergeLines(before, after, target string) (string, error) {
	proposed := diff.Lines(before, after)
	own := diff.Lines(before, target)
	var merged strings.Builder
	var last diff.Span
	for len(proposed)+len(own) > 0 {
		var next diff.Change
		var text string
		if comesFirst(proposed, own) {
			next, proposed = proposed[0], proposed[1:]
			text = after
		} else {
			next, own = own[0], own[1:]
			text = target
		}
		// Where both only add lines at one place, their order is not known.
		samePlace := next.Old == last
		if next.Old.Start < last.End || samePlace {
			return "", entangledAt(next.Old.Line)
		}
		if !appendLines(&merged, before[last.End:next.Old.Start]+text[next.New.Start:next.New.End]) {
			return "", entangledAt(next.Old.Line)
		}
		last = next.Old
	}
	if !appendLines(&merged, before[last.End:]) {
		return "", entangledAt(last.Line)
	}
	return merged.String(), nil
}

// comesFirst reports whether the next change is the first of a, not that of b.
// Lines that are added at a place come before those that are replaced there.
func comesFirst(a, b []diff.Change) bool {
	if len(a) == 0 || len(b) == 0 {
		return len(a) > 0
	}
	if a[0].Old.Start == b[0].Old.Start {
		return a[0].Old.End < b[0].Old.End
	}
	return a[0].Old.Start < b[0].Old.Start
}

// appendLines refuses to run lines into a last one that has no line end.
func appendLines(text *strings.Builder, lines string) bool {
	unended := text.Len() > 0 && !strings.HasSuffix(text.String(), "\n")
	if unended && lines != "" {
		return false
	}
	text.WriteString(lines)
	return true
}

func entangledAt(line int) error {
	return fmt.Errorf("it changes line %d, where you have a change that is not committed", line)
}
