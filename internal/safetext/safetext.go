// Package safetext makes untrusted text harmless on a terminal.
//
// Whatever could move the cursor, reorder a line or hide in it becomes a visible
// mark such as <ESC>, <CR>, <U+202E> or <0xE9>. It does not detect letters that
// merely look like others.
package safetext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Block marks the hidden characters in s, and keeps its newlines and tabs.
func Block(s string) string {
	var out strings.Builder
	done := 0
	for i, r := range s {
		var mark string
		size := utf8.RuneLen(r)
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(s[i:], "\uFFFD"):
			mark = fmt.Sprintf("<0x%02X>", s[i])
			size = 1
		case !Hidden(r):
			continue
		case r == '\r':
			mark = "<CR>"
		case r == '\x1b':
			mark = "<ESC>"
		default:
			mark = fmt.Sprintf("<%U>", r)
		}
		out.WriteString(s[done:i])
		out.WriteString(mark)
		done = i + size
	}
	if done == 0 {
		return s
	}
	return out.String() + s[done:]
}

// Line is like Block, but also marks newlines and tabs.
func Line(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(Block(s), "\n", "<LF>"), "\t", "<TAB>")
}

// Hidden reports whether r acts on a terminal, shows as nothing, or passes for
// a plain space. Newline and tab do not count.
func Hidden(r rune) bool {
	if r == '\n' || r == '\t' {
		return false
	}
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	const brailleBlank = 0x2800
	if !unicode.IsPrint(r) || r == brailleBlank {
		return true
	}
	return unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Cut shortens s to at most n characters, ending in "..." if it did.
func Cut(s string, n int) string {
	if utf8.RuneCountInString(s) <= n {
		return s
	}
	end := 0
	for range max(n-3, 0) {
		_, size := utf8.DecodeRuneInString(s[end:])
		end += size
	}
	return s[:end] + "..."
}

// JSON escapes the hidden characters that encoding/json leaves in a document,
// which does not change what the document says.
func JSON(doc []byte) string {
	var out strings.Builder
	for _, r := range string(doc) {
		if !Hidden(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
