// Package linetext splits, indents and searches lines of text, for the packages under draft.
// It knows no language.
package linetext

import (
	"fmt"
	"slices"
	"strings"

	"countersign/internal/safetext"
)

// Lines splits text into lines that keep their newlines.
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
}

// Split splits text into lines without newlines, and drops the blank lines at its ends.
func Split(text string) []string {
	lines := strings.Split(text, "\n")
	for len(lines) > 0 && IsBlank(lines[0]) {
		lines = lines[1:]
	}
	for len(lines) > 0 && IsBlank(lines[len(lines)-1]) {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// Join ends each line with a newline, in place of any trailing space.
func Join(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(strings.TrimRight(line, " \t") + "\n")
	}
	return text.String()
}

// Terminated ends text with a newline, so that its last line can be treated as any other.
func Terminated(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// EndedAs takes the last newline off text, unless original has one too.
func EndedAs(original, text string) string {
	if strings.HasSuffix(original, "\n") {
		return text
	}
	return strings.TrimSuffix(text, "\n")
}

// Trimmed returns the lines without the white space at their ends.
func Trimmed(lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = strings.TrimSpace(line)
	}
	return out
}

// IsBlank reports whether text is only white space.
func IsBlank(text string) bool { return strings.TrimSpace(text) == "" }

// SameCode reports whether two lines differ only in the white space at their ends.
func SameCode(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

// Location names some lines of a file, as in "notes.txt:3-5".
func Location(path string, first, last int) string {
	if first == last {
		return fmt.Sprintf("%s:%d", path, first)
	}
	return fmt.Sprintf("%s:%d-%d", path, first, last)
}

// Quote returns the start of a line in quotes, for a message.
func Quote(line string) string {
	return fmt.Sprintf("%q", safetext.Cut(strings.TrimSuffix(line, "\n"), 100))
}
