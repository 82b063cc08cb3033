package workspace

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestRewrite(t *testing.T) {
	for _, c := range []struct{ saved, clean, edited, want string }{
		{"a\r\nb\r\n", "a\nb\n", "z\na\nb\nc\n", "z\r\na\r\nb\r\nc\r\n"},
		{"a\nb\r\nc\n", "a\nb\nc\n", "a\nB\nB2\nc\nd\n", "a\nB\r\nB2\r\nc\nd\n"},
		{"a\r\nb\r\nc", "a\nb\nc", "a\nc", "a\r\nc"},
		{"\xfe\xff\x00a\x00\r\x00\n", "a\n", "é\n", "\xfe\xff\x00\xe9\x00\r\x00\n"},
		{"caf\xe9\n", "café\n", "thé\n", "th\xe9\n"},
		{"caf\xe9\n", "café\n", "5 €\n", "Latin-1, which cannot hold '€'"},
		{"# coding: latin-1\n", "# coding: latin-1\n", "é", "\xe9"},
		{"\xd6\xd0\xce\xc4 a\n", "ÖÐÎÄ a\n", "ÖÐÎÄ b\n", "\xd6\xd0\xce\xc4 b\n"},
		{"\xd6\xd0\xce\xc4 a\n", "ÖÐÎÄ a\n", "ÖÐÎÄ é\n", "unknown legacy encoding, which cannot hold 'é'"},
	} {
		text, err := Decode([]byte(c.saved))
		if err != nil || text.String() != c.clean {
			t.Fatalf("%q reads as %q, %v", c.saved, text, err)
		}
		if got, err := text.Rewrite(c.edited); string(got) != c.want && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q: got %q, %v; want %q", c.saved, got, err, c.want)
		}
	}
	for _, binary := range []string{"a\x00b", "\xff\xfea", "\xff\xfe\x00\xd8", "\xff\xfe\x00\x00a\x00\x00\x00"} {
		if _, err := Decode([]byte(binary)); !errors.Is(err, ErrBinary) {
			t.Errorf("%q: got %v", binary, err)
		}
	}
}

func FuzzDecodeLosesNoByte(f *testing.F) {
	for _, seed := range []string{"a\r\r\nb\rc\n", "\xef\xbb\xbfa", "\xef\xbb\xbf\xe9", "\xff\xfea\x00", "a\x81b\x80", "#coding=cp1252\n\x9d"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, saved []byte) {
		if text, err := Decode(saved); err == nil {
			if again, err := text.Rewrite(text.String()); string(again) != string(saved) {
				t.Errorf("got %q, %v", again, err)
			}
		}
	})
}
