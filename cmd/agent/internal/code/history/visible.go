package history

import (
	"bytes"
	"index/suffixarray"
	"strings"
)

// A visibleText is a file as it is today, which the model may read.
type visibleText struct {
	*searchable
	lines   map[string]bool   // without their indents
	byStart map[string]string // the lines that set something, by the part before the value
}

func newVisibleText(text string) visibleText {
	v := visibleText{&searchable{text: []byte(text)}, map[string]bool{}, map[string]string{}}
	for line := range strings.SplitSeq(text, "\n") {
		v.lines[strings.TrimSpace(line)] = true
		if start := upToValue(line); start != "" {
			v.byStart[start] = line
		}
	}
	return v
}

func (v visibleText) hasLine(line string) bool { return v.lines[strings.TrimSpace(line)] }

// lineThatSets returns today's line that gives a value to the same name as old, or Mark.
func (v visibleText) lineThatSets(old string) string {
	if line, found := v.byStart[upToValue(old)]; found {
		return line
	}
	return Mark
}

// upToValue returns the start of a line that sets something, or "".
func upToValue(line string) string { return line[:strings.IndexAny(line, "=:")+1] }

// A searchable text is scanned at first, and indexed once that would have been cheaper.
type searchable struct {
	text  []byte
	scans int
	index *suffixarray.Index
}

func (s *searchable) has(part string) bool {
	const maxScans = 200
	s.scans++
	if s.scans <= maxScans {
		return bytes.Contains(s.text, []byte(part))
	}
	if s.index == nil {
		s.index = suffixarray.New(s.text)
	}
	return s.index.Lookup([]byte(part), 1) != nil
}
