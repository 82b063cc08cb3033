package workspace

import (
	"errors"
	"strings"

	"countersign/internal/diff"
)

// ErrBinary is returned for bytes that are not text.
var ErrBinary = errors.New("it is a binary file, not text")

// A Text is a file's content as characters. It remembers how the file was
// saved, so that new content can be saved the same way.
type Text struct {
	exact    string
	encoding encoding
}

// Decode reads b as UTF-8, as UTF-16 if it has a byte-order mark, or else as
// one legacy byte for each character. No byte is lost.
func Decode(b []byte) (*Text, error) {
	enc := sniff(b)
	exact, ok := enc.decode(b[len(enc.bom):])
	if !ok || strings.IndexByte(exact, 0) >= 0 {
		return nil, ErrBinary
	}
	return &Text{exact: exact, encoding: enc}, nil
}

// String returns the clean text: UTF-8, with LF line ends and no byte-order
// mark.
func (t *Text) String() string { return strings.ReplaceAll(t.exact, "\r\n", "\n") }

// Exact is like String, but keeps the file's own line ends.
func (t *Text) Exact() string { return t.exact }

// Encoding names the way the file is saved, such as "UTF-16LE with BOM".
func (t *Text) Encoding() string { return t.encoding.name }

// Encode returns s in the file's encoding, with line ends as given and no
// byte-order mark. Its error names a character that the encoding cannot hold.
func (t *Text) Encode(s string) ([]byte, error) { return t.encoding.encode(s, t.exact) }

// Rewrite returns the bytes of the file with clean as its text. Lines that stay
// keep their bytes. A new line ends as the one that it replaces, or else as the
// one before it.
func (t *Text) Rewrite(clean string) ([]byte, error) {
	if strings.Contains(t.exact, "\r\n") {
		clean = t.withLineEnds(clean)
	}
	body, err := t.Encode(clean)
	if err != nil || t.encoding.bom == "" {
		return body, err
	}
	return append([]byte(t.encoding.bom), body...), nil
}

// withLineEnds gives each line of clean the LF or CRLF that Rewrite describes.
func (t *Text) withLineEnds(clean string) string {
	var out strings.Builder
	rest := t.exact
	line := 1
	end := "\n"
	// take consumes one old line and notes how it ends.
	take := func() string {
		i := strings.IndexByte(rest, '\n') + 1
		switch {
		case i == 0:
			i = len(rest)
		case i > 1 && rest[i-2] == '\r':
			end = "\r\n"
		default:
			end = "\n"
		}
		taken := rest[:i]
		rest = rest[i:]
		line++
		return taken
	}
	if first, _, _ := strings.Cut(rest, "\n"); strings.HasSuffix(first, "\r") {
		end = "\r\n"
	}
	for _, c := range diff.Lines(t.String(), clean) {
		for line < c.Old.Line {
			out.WriteString(take())
		}
		past := c.Old.Line + c.Old.Count
		for added := range strings.Lines(clean[c.New.Start:c.New.End]) {
			if line < past {
				take()
			}
			if body, ended := strings.CutSuffix(added, "\n"); ended {
				added = body + end
			}
			out.WriteString(added)
		}
		for line < past {
			take()
		}
	}
	return out.String() + rest
}
