package hunk

import (
	"countersign/cmd/agent/internal/draft/linetext"
	"countersign/internal/diff"
)

// reindent returns the added lines of a run, indented as the file is. The run's removed
// lines stand for the file's lines actual. A line that the run leaves alone keeps the
// file's bytes. The run's lines have no newlines; the others and the result do.
func reindent(file, actual []string, run Run) []string {
	old, replacement := run.Removed, run.Added
	if len(old) == 0 { // There is no line to take the indent from.
		return linetext.Lines(linetext.Join(replacement))
	}
	runStep, fileStep := linetext.IndentStep(old, replacement), linetext.IndentStep(file)
	var out []string
	done := 0
	for _, change := range diff.Lines(linetext.Join(old), linetext.Join(replacement)) {
		start := change.Old.Line - 1
		out = append(out, actual[done:start]...)
		done = start + change.Old.Count
		for i, line := range replacement[change.New.Line-1:][:change.New.Count] {
			counterpart := max(min(start+i, done-1), 0)
			guide := nearestWithIndent(old, counterpart, linetext.Indent(line))
			from := linetext.Layout{Margin: linetext.Indent(old[guide]), Step: runStep}
			to := linetext.Layout{Margin: linetext.Indent(actual[guide]), Step: fileStep}
			out = append(out, linetext.Shift(line, from, to)+"\n")
		}
	}
	return append(out, actual[done:]...)
}

// nearestWithIndent returns the line nearest to at that has the given indent.
// Failing that it returns the first line, which is never blank.
func nearestWithIndent(lines []string, at int, indent string) int {
	const farthest = 200
	for distance := range min(len(lines), farthest) {
		for _, i := range []int{at - distance, at + distance} {
			if i < 0 || i >= len(lines) {
				continue
			}
			if !linetext.IsBlank(lines[i]) && linetext.Indent(lines[i]) == indent {
				return i
			}
		}
	}
	return 0
}
