package refit

import (
	"regexp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft/hunk"
)

// An envelope is the form of patch that many models are trained to write:
//
//	*** Begin Patch
//	*** Update File: notes.txt
//	@@ Shopping
//	-two eggs
//	+six eggs
//	*** End Patch
//
// Its hunks have no numbers. They come in the file's order, and each may name
// lines that stand somewhere above it.
const (
	EnvelopeStart = "*** Begin Patch"
	EnvelopeEnd   = "*** End Patch"
)

// IsEnvelopeStart reports whether a line opens an envelope, at any indent.
func IsEnvelopeStart(line string) bool { return strings.TrimSpace(line) == EnvelopeStart }

// envelopeHeader matches "*** Update File: a.x". The groups are the action and the path.
var envelopeHeader = regexp.MustCompile(`^\*\*\* (Add File|Delete File|Update File|Move to): *(\S.*?)\s*$`)

func (r *diffReader) readEnvelope() error {
	for r.at++; r.at < len(r.lines); {
		switch line := r.lines[r.at]; {
		case strings.HasPrefix(line, EnvelopeEnd):
			r.at++
			return nil
		case isBlankLine(line):
			r.at++
		case r.at == len(r.lines)-1 && r.endsInMidLine:
			r.at++ // The fault to report is the missing end, and not this half of a line.
		default:
			if err := r.readEnvelopeFile(); err != nil {
				return err
			}
		}
	}
	return cutOff(`it has no "`+EnvelopeEnd+`"`, "add that line")
}

// takeEnvelopeHeader takes the next line if it is a header with one of these keys.
func (r *diffReader) takeEnvelopeHeader(keys ...string) (key, name string) {
	if r.at == len(r.lines) {
		return "", ""
	}
	m := envelopeHeader.FindStringSubmatch(r.lines[r.at])
	if m == nil || !slices.Contains(keys, m[1]) {
		return "", ""
	}
	r.at++
	return m[1], m[2]
}

func (r *diffReader) readEnvelopeFile() error {
	key, name := r.takeEnvelopeHeader("Add File", "Delete File", "Update File")
	f := FileDiff{form: envelopeForm, oldName: name, newName: name, From: name, To: name, startsCommit: true}
	switch key {
	case "Add File":
		f.Action = CreatesFile
		body := r.takeEnvelopeBody(func(line string) bool { return line[0] == '+' })
		if h := hunkOfBody(body); h.Changes() {
			f.Hunks = []hunk.Hunk{h}
		}
	case "Delete File":
		f.Action = DeletesFile
	case "Update File":
		if _, moved := r.takeEnvelopeHeader("Move to"); moved != "" && moved != name {
			f.Action = RenamesFile
			f.newName = moved
			f.To = moved
		}
		f.Hunks = r.readEnvelopeHunks()
	default:
		return r.errorHere(`a line must start with "*** Add File:", "*** Delete File:" or "*** Update File:", or have the sign of a hunk's line`)
	}
	return r.add(f)
}

// takeEnvelopeBody takes the lines that belong, and the blank ones between them.
func (r *diffReader) takeEnvelopeBody(belongs func(string) bool) []string {
	start, end := r.at, r.at
	for ; r.at < len(r.lines); r.at++ {
		line := r.lines[r.at]
		if isBlankLine(line) {
			continue
		}
		if !belongs(line) {
			break
		}
		end = r.at + 1
	}
	return r.lines[start:end]
}

func (r *diffReader) readEnvelopeHunks() (hunks []hunk.Hunk) {
	var headings []string
	for {
		start := r.at
		for ; r.at < len(r.lines) && isHunkHeader(r.lines[r.at]); r.at++ {
			if heading := headingIn(r.lines[r.at]); heading != "" {
				headings = append(headings, heading)
			}
		}
		h := hunkOfBody(r.takeEnvelopeBody(isBodyLine))
		if r.at < len(r.lines) && strings.HasPrefix(r.lines[r.at], "*** End of File") {
			h.EndsFile = true
			r.at++
		}
		if r.at == start {
			return hunks
		}
		if h.Changes() {
			h.InOrder = true
			h.Headings = headings
			headings = nil
			hunks = append(hunks, h)
		}
	}
}

// headingIn returns the line of the file that a hunk's header quotes.
func headingIn(header string) string {
	header = hunkHeader.ReplaceAllString(header, "")
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(strings.TrimPrefix(header, "@@")), "@@"))
}
