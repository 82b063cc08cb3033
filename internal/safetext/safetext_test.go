package safetext

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestMarks(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Block("é\t漢\uFFFD\n"), "é\t漢\uFFFD\n"},
		{Block("\x1b[A\r\x7f\u009b"), "<ESC>[A<CR><U+007F><U+009B>"},
		{Block("\u202e\u200b\u00a0\u3164\ufe0f\U000e0041\xe9"), "<U+202E><U+200B><U+00A0><U+3164><U+FE0F><U+E0041><0xE9>"},
		{Line("a\n\tb"), "a<LF><TAB>b"},
		{JSON([]byte("\"é\u009b\U000e0041\"")), `"é\u009b\udb40\udc41"`},
		{Cut("ééééé", 5), "ééééé"},
		{Cut("éééééé", 5), "éé..."},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func FuzzNothingHiddenRemains(f *testing.F) {
	f.Add("a\x1b\xc2\u2066")
	f.Fuzz(func(t *testing.T, s string) {
		if got := Block(s); !utf8.ValidString(got) || strings.ContainsFunc(got, Hidden) {
			t.Errorf("got %q", got)
		}
	})
}
