package preview

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"countersign/cmd/approve/internal/apply"
	"countersign/internal/diff"
	"countersign/proposal"
	"countersign/workspace"
)

// How a file is saved.
const (
	plainUTF8 = "UTF-8"
	binary    = "binary"
	lf        = "LF"
	crlf      = "CRLF"
	mixed     = "mixed"
)

// A side is a file's content before or after, made readable. Two sides with the
// same encoding have the same text only if they have the same bytes.
type side struct {
	text     string
	encoding string
	ends     string // "" if it has no line end
}

// A file is a change, ready to be drawn.
type file struct {
	apply.File
	from, to       side
	notes          []string // the result of facts, which excerpt saves before it drops the content
	hunks          []diff.Hunk
	added, removed int
}

func newFile(f apply.File) file {
	v := file{File: f, from: decode(f.Before), to: decode(f.After)}
	switch {
	case v.from.encoding == v.to.encoding:
	case f.Action == proposal.ActionCreate, v.to.legacy() && declares(f.Before, v.to.encoding):
		v.from.encoding = v.to.encoding
	case f.Action == proposal.ActionDelete, v.from.legacy() && isASCII(f.After):
		v.to.encoding = v.from.encoding
	default:
		// The encoding changes. If both sides were decoded, different bytes could look the
		// same.
		v.from.text, v.to.text = v.from.literal(f.Before), v.to.literal(f.After)
	}
	if v.from.encoding == binary && f.Action == proposal.ActionDelete {
		return v
	}
	changes := diff.Lines(v.from.text, v.to.text)
	v.hunks = diff.Hunks(v.from.text, v.to.text, changes)
	v.added, v.removed = diff.Count(changes)
	return v
}

// excerpt returns only what is drawn of f, so that the whole file can be freed.
func (f file) excerpt() file {
	f.notes = f.facts()
	f.Before, f.After = nil, nil
	f.from.text, f.to.text = "", ""
	for _, h := range f.hunks {
		for i, b := range h.Blocks {
			h.Blocks[i] = diff.Block{Same: strings.Clone(b.Same), Removed: strings.Clone(b.Removed), Added: strings.Clone(b.Added)}
		}
	}
	return f
}

func decode(b []byte) side {
	s := side{text: asString(b), encoding: plainUTF8}
	if !isPlainUTF8(b) {
		switch text, err := workspace.Decode(b); {
		case err != nil:
			s.encoding = binary
		case strings.Contains(text.Encoding(), "unknown"):
			s.encoding = text.Encoding() // its bytes are shown, since its letters would be a guess
		default:
			s.text = text.Exact()
			s.encoding = text.Encoding()
		}
	}
	switch returns := strings.Count(s.text, "\r\n"); {
	case !strings.Contains(s.text, "\n"):
	case returns == 0:
		s.ends = lf
	case returns == strings.Count(s.text, "\n"):
		s.ends = crlf
	default:
		s.ends = mixed
	}
	return s
}

// isPlainUTF8 reports whether b can be shown as it is, with no decoding and no copy.
func isPlainUTF8(b []byte) bool {
	if bytes.HasPrefix(b, []byte("\uFEFF")) {
		return false
	}
	return bytes.IndexByte(b, 0) < 0 && utf8.Valid(b)
}

// legacy reports whether s has one byte for each character, ASCII among them.
func (s side) legacy() bool { return s.encoding != binary && !strings.HasPrefix(s.encoding, "UTF-") }

func isASCII(b []byte) bool {
	return !slices.ContainsFunc(b, func(c byte) bool { return c == 0 || c >= utf8.RuneSelf })
}

// declares reports whether b, though plain ASCII, says that it has this encoding.
func declares(b []byte, encoding string) bool {
	text, err := workspace.Decode(b)
	if err != nil {
		return false
	}
	return text.Encoding() == encoding && isASCII(b)
}

// literal returns the side, whose bytes are b, with as little decoding as
// leaves it readable.
func (s side) literal(b []byte) string {
	if strings.HasPrefix(s.encoding, "UTF-16") {
		return "\uFEFF" + s.text
	}
	return asString(b)
}

// asString views b as a string, to avoid copying a file of many megabytes. That is
// safe because verified bytes are never changed.
func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// allCRLF reports whether every line on both sides ends in CRLF, so that saying
// it once hides nothing.
func (f file) allCRLF() bool {
	ends := f.from.ends + f.to.ends
	return ends == crlf || ends == crlf+crlf
}

// facts returns what the file's diff does not show by itself.
func (f file) facts() []string {
	var facts []string
	if f.Path != f.Named {
		facts = append(facts, "reached by way of "+f.Named)
	}
	switch {
	case f.from.encoding != f.to.encoding:
		facts = append(facts, f.from.encoding+" becomes "+f.to.encoding)
	case f.from.encoding == binary:
		facts = append(facts, fmt.Sprintf("binary, %d bytes", max(len(f.Before), len(f.After))))
	case f.from.encoding != plainUTF8:
		facts = append(facts, f.from.encoding)
	}
	switch {
	case f.allCRLF():
		facts = append(facts, "CRLF line ends")
	case f.from.ends == mixed || f.to.ends == mixed:
		facts = append(facts, "mixed line ends")
	}
	if len(f.Before)+len(f.After) == 0 {
		facts = append(facts, "an empty file")
	}
	return facts
}
