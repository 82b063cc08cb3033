package testrun

import (
	"fmt"
	"strings"
)

var (
	// A line that tells of a failure, as in "not ok 1", "FAIL", "TypeError: x" and "expected 1, got 2".
	failureLine = Pattern(`^\W*(not ok\b|FAIL|ERROR\b|Traceback \(|[1-9]\d* failing|Failures?:|panic:)|^\s*[✖✘✗×]|\b(\w*(Error|Exception)|error(\[\w+\]| \w+\d)?|fatal): |\bFAIL(ED|URE)?\b|[Aa]ssertion.* failed|(?i:\bexpected\b.*\b(got|but|actual)\b)`)
	passingLine = Pattern(`^\W*(ok\b|PASS)|^\s*[✓✔]`)
)

// failingLines keeps the lines of an output that read like failures, each with a
// few that follow it. A Capture would lose them, as it cuts the middle of a long output.
type failingLines struct {
	lines     []excerptLine
	size      int
	following int    // how many more lines belong to the latest failure
	leftOut   int    // failing lines for which there was no room
	last      string // the latest failing line, with those that follow it
}

type excerptLine struct {
	text     string
	distance int // from the failing line above it
}

const (
	// excerptContext is how many lines may be kept after one that tells of a failure.
	excerptContext = 12
	maxExcerpt     = MaxMessage * 5 / 6
)

func (f *failingLines) add(raw []byte) {
	line := Plain(string(raw[:min(len(raw), MaxMessage/4)]))
	switch {
	case passingLine().MatchString(line):
		f.following = 0
	case failureLine().MatchString(line) || UnfoundProgram(line) != "":
		f.following = excerptContext
		f.last = line + "\n"
		f.keep(excerptLine{line, 0})
	case f.following > 0 && strings.TrimSpace(line) != "":
		f.following--
		f.last += line + "\n"
		f.keep(excerptLine{line, excerptContext - f.following})
	}
}

// keep makes room by dropping the lines that lie furthest from a failing one.
func (f *failingLines) keep(line excerptLine) {
	f.lines = append(f.lines, line)
	f.size = f.size + len(line.text) + 1
	for f.size > maxExcerpt {
		furthest := 0
		for i, kept := range f.lines {
			if kept.distance >= f.lines[furthest].distance {
				furthest = i
			}
		}
		if f.lines[furthest].distance == 0 {
			f.leftOut++
		}
		f.size -= len(f.lines[furthest].text) + 1
		f.lines = append(f.lines[:furthest], f.lines[furthest+1:]...)
	}
}

func (f *failingLines) String() string {
	var text strings.Builder
	for _, line := range f.lines {
		text.WriteString(line.text + "\n")
	}
	if f.leftOut > 0 {
		fmt.Fprintf(&text, "[cut: %d more failing lines]\n", f.leftOut)
	}
	return timing().ReplaceAllString(text.String(), "")
}
