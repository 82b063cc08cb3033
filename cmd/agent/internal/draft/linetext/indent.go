package linetext

import "strings"

func Indent(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func Width(indent string) int { return len(indent) + 3*strings.Count(indent, "\t") }

// IndentStep returns what the texts most often add for one level.
func IndentStep(texts ...[]string) string {
	best, votes := "    ", map[string]int{}
	for _, lines := range texts {
		var last string
		for i, line := range lines {
			if SameCode(line, "") || strings.HasPrefix(strings.TrimSpace(line), "*") { // in a block comment
				continue
			}
			if step, deeper := strings.CutPrefix(Indent(line), last); deeper && i > 0 && step != "" {
				votes[step]++
				if votes[step] > votes[best] {
					best = step
				}
			}
			last = Indent(line)
		}
	}
	return best
}

// Shift moves line from a text where its base is indented by was and a level is
// the step from, to one where the base is indented by base and a level is to.
func Shift(line, was, base, from, to string) string {
	code := strings.TrimLeft(line, " \t")
	if code == "" {
		return ""
	}
	columns := Width(Indent(line)) - Width(was)
	levels, extra := columns/Width(from), columns%Width(from)
	if columns < 0 {
		return base[:max(len(base)+levels*len(to), 0)] + code
	}
	return base + strings.Repeat(to, levels) + strings.Repeat(" ", extra) + code
}
