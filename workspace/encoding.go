package workspace

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// An encoding maps bytes to characters and back without loss. With neither
// order nor table it is UTF-8.
type encoding struct {
	name  string
	bom   string
	order byteOrder        // UTF-16
	table *charmap.Charmap // one byte for each character
	// opaque marks an encoding that is not known, such as GBK, for which the table is only
	// a stand-in. Its bytes can be kept and copied, but no new character can be written in
	// it.
	opaque bool
}

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

// sniff works out how b was saved, so that a patch can be saved the same way.
func sniff(b []byte) encoding {
	switch {
	case bytes.HasPrefix(b, []byte("\xff\xfe")):
		return encoding{name: "UTF-16LE with BOM", bom: "\xff\xfe", order: binary.LittleEndian}
	case bytes.HasPrefix(b, []byte("\xfe\xff")):
		return encoding{name: "UTF-16BE with BOM", bom: "\xfe\xff", order: binary.BigEndian}
	}
	valid := utf8.Valid(b)
	declared := declaredCoding(b)
	declaresLegacy := declared != "" && !strings.HasPrefix(declared, "utf8")
	switch {
	case valid && bytes.HasPrefix(b, []byte("\xef\xbb\xbf")):
		return encoding{name: "UTF-8 with BOM", bom: "\xef\xbb\xbf"}
	case valid && !declaresLegacy:
		return encoding{name: "UTF-8"}
	case valid && !isASCII(b): // the bytes outweigh the declaration
		return encoding{name: "UTF-8"}
	}
	if declared == "" {
		declared = guessCoding(b)
	}
	switch declared {
	case "latin1", "iso88591":
		return encoding{name: "Latin-1", table: charmap.ISO8859_1}
	case "cp1252", "windows1252":
		if decodable(b, charmap.Windows1252) {
			return encoding{name: "Windows-1252", table: charmap.Windows1252}
		}
	}
	return encoding{name: "an unknown legacy encoding", table: charmap.ISO8859_1, opaque: true}
}

func isASCII(b []byte) bool {
	return !bytes.ContainsFunc(b, func(r rune) bool { return r >= utf8.RuneSelf })
}

func decodable(b []byte, table *charmap.Charmap) bool {
	for _, c := range b {
		if table.DecodeByte(c) == utf8.RuneError {
			return false
		}
	}
	return true
}

// declaredCoding returns the name in a "# coding: latin-1" comment on one of
// the first two lines, in lower case and without punctuation.
func declaredCoding(b []byte) string {
	lines := strings.SplitN(string(b[:min(len(b), 512)]), "\n", 3)
	for _, line := range lines[:min(len(lines), 2)] {
		_, rest, ok := strings.Cut(strings.Replace(line, "coding=", "coding:", 1), "coding:")
		if !ok || !strings.HasPrefix(line, "#") {
			continue
		}
		if words := strings.Fields(rest); len(words) > 0 {
			return strings.NewReplacer("-", "", "_", "", "*", "", ";", "").Replace(strings.ToLower(words[0]))
		}
	}
	return ""
}

// guessCoding tells Western text, where accents stand among ASCII letters, from
// other scripts, whose high bytes come in runs.
func guessCoding(b []byte) string {
	var high, runs int
	name := "latin1"
	for i, c := range b {
		if c < 0x80 {
			continue
		}
		high++
		if i == 0 || b[i-1] < 0x80 {
			runs++
		}
		if c < 0xa0 {
			name = "cp1252"
		}
	}
	if high >= 2*runs {
		return ""
	}
	return name
}

func (e encoding) decode(b []byte) (text string, ok bool) {
	switch {
	case e.order != nil:
		units := make([]uint16, len(b)/2)
		for i := range units {
			units[i] = e.order.Uint16(b[2*i:])
		}
		text = string(utf16.Decode(units))
		// An odd length or a lone surrogate would not survive a rewrite.
		again, _ := e.encode(text, "")
		return text, bytes.Equal(again, b)
	case e.table != nil:
		var out strings.Builder
		for _, c := range b {
			out.WriteRune(e.table.DecodeByte(c))
		}
		return out.String(), true
	}
	return string(b), true
}

// encode returns s in this encoding. known is the file's present text, from which an
// opaque encoding may copy characters.
func (e encoding) encode(s, known string) ([]byte, error) {
	out := make([]byte, 0, len(s))
	switch {
	case e.order != nil:
		for _, unit := range utf16.Encode([]rune(s)) {
			out = e.order.AppendUint16(out, unit)
		}
		return out, nil
	case e.table == nil:
		return append(out, s...), nil
	case e.opaque:
		if r, found := firstNewRun(s, known); found {
			return nil, e.cannotHold(r)
		}
	}
	for _, r := range s {
		c, ok := e.table.EncodeRune(r)
		if !ok {
			return nil, e.cannotHold(r)
		}
		out = append(out, c)
	}
	return out, nil
}

// firstNewRun returns the start of a run of non-ASCII characters that is in s
// and not in known.
func firstNewRun(s, known string) (rune, bool) {
	ascii := func(r rune) bool { return r < utf8.RuneSelf }
	seen := map[string]bool{}
	for run := range strings.FieldsFuncSeq(known, ascii) {
		seen[run] = true
	}
	for run := range strings.FieldsFuncSeq(s, ascii) {
		if !seen[run] {
			r, _ := utf8.DecodeRuneInString(run)
			return r, true
		}
	}
	return 0, false
}

func (e encoding) cannotHold(r rune) error {
	return fmt.Errorf("the file is saved in %s, which cannot hold %q (%U); write it as an escape sequence, or save the file as UTF-8", e.name, r, r)
}
