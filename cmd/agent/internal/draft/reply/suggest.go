package reply

import (
	"fmt"
	"strings"

	"countersign/cmd/agent/internal/draft/linetext"
	"countersign/internal/safetext"
)

const maxLineShown = 300 // characters

// suggest returns advice for a model that asked to replace old, when the file's text
// does not contain old. It quotes the lines that the model probably meant.
func suggest(text, old string) string {
	lines := strings.Split(text, "\n")
	want := linetext.Split(old)
	want = want[:min(len(want), linetext.MaxCompared)]
	at, score := linetext.Closest(lines, want)
	if score < linetext.Unlike {
		return "nothing in the file is like it, so read the file and copy the text from there"
	}
	shown := lines[at:min(at+len(want), len(lines))]
	var out strings.Builder
	fmt.Fprintf(&out, "copy it exactly from the closest lines, which start at line %d:", at+1)
	for _, line := range shown {
		out.WriteString("\n" + safetext.Cut(line, maxLineShown))
	}
	return out.String()
}
