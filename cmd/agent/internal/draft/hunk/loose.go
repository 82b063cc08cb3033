package hunk

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft/linetext"
	"countersign/internal/diff"
)

// ReplaceLoose replaces the one run of lines that equals old but for the space
// at the ends of each line, and indents the replacement as the file does.
func ReplaceLoose(text, old, replacement string) (string, error) {
	lines, want := strings.Split(text, "\n"), linetext.Split(old)
	found := linetext.Occurrences(linetext.Trimmed(lines), linetext.Trimmed(want), MaxMatches)
	if len(found) != 1 {
		return "", MatchError(found, func(at int) int { return at + 1 })
	}
	at := found[0]
	fitted := reindent(lines, lines[at:at+len(want)], want, linetext.Split(replacement))
	return strings.Join(slices.Replace(lines, at, at+len(want), fitted...), "\n"), nil
}

// reindent returns the lines of replacement as the file would have them, given
// that the model wrote old for the file's lines actual. A line that the model
// left alone keeps the file's bytes.
func reindent(file, actual, old, replacement []string) []string {
	from, to := linetext.IndentStep(old, replacement), linetext.IndentStep(file)
	var out []string
	done := 0
	for _, c := range diff.Lines(linetext.Join(old), linetext.Join(replacement)) {
		out = append(out, actual[done:c.Old.Line-1]...)
		done = c.Old.Line - 1 + c.Old.Count
		for i, line := range replacement[c.New.Line-1:][:c.New.Count] {
			like := nearestLike(old, max(min(c.Old.Line-1+i, done-1), 0), line)
			out = append(out, linetext.Shift(line, linetext.Indent(old[like]), linetext.Indent(actual[like]), from, to))
		}
	}
	return append(out, actual[done:]...)
}

// nearestLike returns the line of old, nearest to at, that is indented like
// line; or else the first, which is never blank.
func nearestLike(old []string, at int, line string) int {
	const farthest = 200
	for distance := range min(len(old), farthest) {
		for _, i := range []int{at - distance, at + distance} {
			if i >= 0 && i < len(old) && !linetext.SameCode(old[i], "") && linetext.Indent(old[i]) == linetext.Indent(line) {
				return i
			}
		}
	}
	return 0
}
