// Package linetext has the operations on lines of text that the packages under draft share.
// It knows no language.
package linetext

import (
	"fmt"
	"strings"

	"countersign/internal/safetext"
)

// Terminated ends text with a newline, so that its last row can move as any other.
func Terminated(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// EndedAs takes back what terminated added to original.
func EndedAs(original, text string) string {
	if strings.HasSuffix(original, "\n") {
		return text
	}
	return strings.TrimSuffix(text, "\n")
}

func Trimmed(lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = strings.TrimSpace(line)
	}
	return out
}

func SameCode(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

// Split splits s into lines, without the blank ones at its ends.
func Split(s string) []string {
	lines := strings.Split(s, "\n")
	for len(lines) > 0 && SameCode(lines[0], "") {
		lines = lines[1:]
	}
	for len(lines) > 0 && SameCode(lines[len(lines)-1], "") {
		lines = lines[:len(lines)-1]
	}
	return lines
}

func Join(lines []string) string {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(strings.TrimRight(line, " \t") + "\n")
	}
	return out.String()
}

func Location(path string, first, last int) string {
	if first == last {
		return fmt.Sprintf("%s:%d", path, first)
	}
	return fmt.Sprintf("%s:%d-%d", path, first, last)
}

func Quote(line string) string {
	return fmt.Sprintf("%q", safetext.Cut(strings.TrimSuffix(line, "\n"), 100))
}
