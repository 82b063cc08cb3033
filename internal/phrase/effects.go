package phrase

import (
	"fmt"
	"unicode/utf8"

	"countersign/internal/safetext"
	"countersign/proposal"
)

// Effects returns the lines that show what else a patch changes, safe for a terminal. It returns none if there are no effects.
func Effects(effects []proposal.Effect) []string {
	const widestRow = 100
	if len(effects) == 0 {
		return nil
	}
	var rows [][3]string
	var widths [3]int
	for _, e := range effects {
		row := [3]string{safetext.Line(e.Call), safetext.Line(e.Before), safetext.Line(e.After)}
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
		rows = append(rows, row)
	}
	fits := widths[0]+widths[1]+widths[2]+len("     ")+len("  becomes  ") <= widestRow
	lines := []string{"Beyond the tests, it also changes:"}
	for _, row := range rows {
		if fits {
			lines = append(lines, fmt.Sprintf("  %-*s   %-*s  becomes  %s", widths[0], row[0], widths[1], row[1], row[2]))
		} else {
			lines = append(lines, "  call     "+row[0], "  was      "+row[1], "  becomes  "+row[2])
		}
	}
	return lines
}
