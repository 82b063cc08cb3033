package draft

import (
	"slices"
	"strings"

	"countersign/internal/diff"
)

// replaceLoose replaces the one run of lines that equals old but for the space
// at the ends of each line, and indents the replacement as the file does.
func replaceLoose(text, old, replacement string) (string, error) {
	lines, want := strings.Split(text, "\n"), codeLines(old)
	found := occurrences(trimmed(lines), trimmed(want), maxMatches)
	if len(found) != 1 {
		return "", matchError(found, func(at int) int { return at + 1 })
	}
	at := found[0]
	fitted := reindent(lines, lines[at:at+len(want)], want, codeLines(replacement))
	return strings.Join(slices.Replace(lines, at, at+len(want), fitted...), "\n"), nil
}

func trimmed(lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = strings.TrimSpace(line)
	}
	return out
}

func sameCode(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

// codeLines splits s into lines, without the blank ones at its ends.
func codeLines(s string) []string {
	lines := strings.Split(s, "\n")
	for len(lines) > 0 && sameCode(lines[0], "") {
		lines = lines[1:]
	}
	for len(lines) > 0 && sameCode(lines[len(lines)-1], "") {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// reindent returns the lines of replacement as the file would have them, given
// that the model wrote old for the file's lines actual. A line that the model
// left alone keeps the file's bytes.
func reindent(file, actual, old, replacement []string) []string {
	from, to := indentStep(old, replacement), indentStep(file)
	var out []string
	done := 0
	for _, c := range diff.Lines(joinLines(old), joinLines(replacement)) {
		out = append(out, actual[done:c.Old.Line-1]...)
		done = c.Old.Line - 1 + c.Old.Count
		for i, line := range replacement[c.New.Line-1:][:c.New.Count] {
			like := nearestLike(old, max(min(c.Old.Line-1+i, done-1), 0), line)
			out = append(out, shift(line, indentOf(old[like]), indentOf(actual[like]), from, to))
		}
	}
	return append(out, actual[done:]...)
}

func joinLines(lines []string) string {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(strings.TrimRight(line, " \t") + "\n")
	}
	return out.String()
}

// nearestLike returns the line of old, nearest to at, that is indented like
// line; or else the first, which is never blank.
func nearestLike(old []string, at int, line string) int {
	const farthest = 200
	for distance := range min(len(old), farthest) {
		for _, i := range []int{at - distance, at + distance} {
			if i >= 0 && i < len(old) && !sameCode(old[i], "") && indentOf(old[i]) == indentOf(line) {
				return i
			}
		}
	}
	return 0
}

// shift moves line from a text where its base is indented by was and a level is
// the step from, to one where the base is indented by base and a level is to.
func shift(line, was, base, from, to string) string {
	code := strings.TrimLeft(line, " \t")
	if code == "" {
		return ""
	}
	columns := width(indentOf(line)) - width(was)
	levels, extra := columns/width(from), columns%width(from)
	if columns < 0 {
		return base[:max(len(base)+levels*len(to), 0)] + code
	}
	return base + strings.Repeat(to, levels) + strings.Repeat(" ", extra) + code
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func width(indent string) int { return len(indent) + 3*strings.Count(indent, "\t") }

// indentStep returns what the texts most often add for one level.
func indentStep(texts ...[]string) string {
	best, votes := "    ", map[string]int{}
	for _, lines := range texts {
		var last string
		for i, line := range lines {
			if sameCode(line, "") || strings.HasPrefix(strings.TrimSpace(line), "*") { // in a block comment
				continue
			}
			if step, deeper := strings.CutPrefix(indentOf(line), last); deeper && i > 0 && step != "" {
				votes[step]++
				if votes[step] > votes[best] {
					best = step
				}
			}
			last = indentOf(line)
		}
	}
	return best
}
