package linetext

import "strings"

// Indent returns the spaces and tabs that line starts with.
func Indent(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// Width returns the columns of an indent, with a tab as four.
func Width(indent string) int { return len(indent) + 3*strings.Count(indent, "\t") }

// IndentStep returns the indent that the texts most often add for one level.
func IndentStep(texts ...[]string) string {
	best := "    "
	votes := map[string]int{}
	for _, lines := range texts {
		var previous string
		for i, line := range lines {
			inBlockComment := strings.HasPrefix(strings.TrimSpace(line), "*")
			if IsBlank(line) || inBlockComment {
				continue
			}
			step, extends := strings.CutPrefix(Indent(line), previous)
			isDeeper := extends && step != ""
			if isDeeper && i > 0 {
				votes[step]++
				if votes[step] > votes[best] {
					best = step
				}
			}
			previous = Indent(line)
		}
	}
	return best
}

// A Layout is how some lines are indented.
type Layout struct {
	Margin string // the indent of the line that the others are measured from
	Step   string // what one level adds
}

// Shift converts the indent of a line from one layout to another.
func Shift(line string, from, to Layout) string {
	code := strings.TrimLeft(line, " \t")
	if code == "" {
		return ""
	}
	columns := Width(Indent(line)) - Width(from.Margin)
	levels, extra := columns/Width(from.Step), columns%Width(from.Step)
	if columns < 0 {
		return to.Margin[:max(len(to.Margin)+levels*len(to.Step), 0)] + code
	}
	return to.Margin + strings.Repeat(to.Step, levels) + strings.Repeat(" ", extra) + code
}
