package patch

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/lang/spec"
	"countersign/internal/diff"
)

// elision is the one spelling of a line that stands for code left out. It is no
// comment, so that a function which ends with it keeps it.
const elision = "..."

// markElisions respells lines such as "// ... rest unchanged" as elision, unless
// they are the files' own.
func markElisions(files []File, code string) string {
	lines, inside := strings.Split(code, "\n"), ""
	for i, line := range lines {
		text := strings.TrimSpace(line)
		words := strings.ToLower(strings.TrimSpace(strings.TrimLeft(text, "#/*")))
		comment := len(words) < len(text)
		switch {
		case text == "[... cut ...]": // the evidence puts it at the margin
			lines[i] = inside + elision
		case text == "…", comment && spec.Phrases{"...", "…", "rest of the", "existing code"}.Start(words):
			if !slices.ContainsFunc(files, func(f File) bool { return strings.Contains(f.OldText, text) }) {
				lines[i] = indentOf(line) + elision
			}
		case strings.HasSuffix(text, ":"):
			inside = indentOf(line) + "    "
		case text != "":
			inside = indentOf(line)
		}
	}
	return strings.Join(lines, "\n")
}

func isElision(line string) bool { return sameCode(line, elision) }

// restoreElided puts the lines of actual back where replacement elides them.
// Models abridge a long function, and are shown a huge one abridged.
func restoreElided(actual, replacement []string) []string {
	var out []string
	done := 0
	for _, c := range diff.Lines(joinLines(actual), joinLines(replacement)) {
		out = append(out, replacement[done:c.New.Line-1]...)
		done = c.New.Line - 1 + c.New.Count
		old, written := actual[c.Old.Line-1:][:c.Old.Count], replacement[c.New.Line-1:done]
		for i, line := range written {
			if !isElision(line) {
				// A line beside an elision replaces its like, and is otherwise new.
				out = append(out, line)
				if len(old) > 0 && likeness(line)(old[0]) >= 0.5 {
					old = old[1:]
				}
				continue
			}
			skip := len(old)
			if next := written[i+1:]; len(next) > 0 {
				end := slices.IndexFunc(next, isElision)
				if end < 0 {
					end = len(next)
				}
				if at, score := closest(old, next[:end]); score >= 0.5 {
					skip = at
				}
			}
			out, old = append(out, old[:skip]...), old[skip:]
		}
	}
	return append(out, replacement[done:]...)
}
