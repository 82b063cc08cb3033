package preview

import (
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/approve/internal/apply"
)

// A Piece is one hunk of a file, counted from 1 as it is drawn. Hunk 0 is the whole file.
type Piece struct {
	Path string
	Hunk int
}

// Pieces returns the smallest parts that can be taken by themselves.
func (v *Preview) Pieces() (pieces []Piece) {
	for _, f := range v.files {
		if !f.divisible() {
			pieces = append(pieces, Piece{Path: f.Path})
			continue
		}
		for i := range f.hunks {
			pieces = append(pieces, Piece{f.Path, i + 1})
		}
	}
	return pieces
}

// divisible is false where half of the change would leave two encodings in one file.
func (f file) divisible() bool { return len(f.hunks) > 1 && f.from.encoding == f.to.encoding }

// DrawPiece shows one of Pieces.
func (v *Preview) DrawPiece(s Screen, piece Piece) error {
	p := s.pen()
	f := v.files[slices.IndexFunc(v.files, func(f file) bool { return f.Path == piece.Path })]
	p.say(plain, "")
	if piece.Hunk == 0 {
		p.file(f, false)
	} else {
		p.heading(f)
		p.hunk(f, piece.Hunk-1, true)
	}
	return p.buf.Flush()
}

// WithHunks returns the bytes of a loaded file with just these of its hunks applied.
func WithHunks(loaded apply.File, numbers []int) ([]byte, error) {
	f := newFile(loaded)
	if beyond := slices.Max(numbers); beyond > max(len(f.hunks), 1) {
		return nil, fmt.Errorf("%s has %s, so there is no hunk %d", f.Path, count(len(f.hunks), "hunk"), beyond)
	}
	switch {
	case len(f.hunks) <= 1:
		return f.After, nil
	case !f.divisible():
		return nil, fmt.Errorf("%s changes its encoding, so it can only be taken whole", f.Path)
	}
	from, to := lineStarts(f.Before, f.from.encoding), lineStarts(f.After, f.to.encoding)
	var part []byte
	done := 0
	for i, h := range f.hunks {
		if !slices.Contains(numbers, i+1) {
			continue
		}
		for _, c := range h.Changes {
			part = append(part, f.Before[done:from[c.Old.Line-1]]...)
			part = append(part, f.After[to[c.New.Line-1]:to[c.New.Line-1+c.New.Count]]...)
			done = from[c.Old.Line-1+c.Old.Count]
		}
	}
	return append(part, f.Before[done:]...), nil
}

// lineStarts returns the offset in a file's bytes of each line that is drawn, and of its end.
func lineStarts(content []byte, encoding string) []int {
	newline := "\n"
	first := 0 // the first line starts after any byte-order mark
	switch {
	case strings.HasPrefix(encoding, "UTF-16LE"):
		newline = "\n\x00"
		first = 2
	case strings.HasPrefix(encoding, "UTF-16BE"):
		newline = "\x00\n"
		first = 2
	case strings.HasSuffix(encoding, "with BOM"):
		first = len("\uFEFF")
	}
	starts := []int{first}
	for end := first + len(newline); end <= len(content); end += len(newline) {
		if string(content[end-len(newline):end]) == newline {
			starts = append(starts, end)
		}
	}
	return append(starts, len(content))
}
