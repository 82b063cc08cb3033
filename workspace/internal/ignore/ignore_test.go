package ignore

import (
	"strings"
	"testing"
)

// Package workspace holds these rules against git itself, on random trees.
func TestMatch(t *testing.T) {
	for _, c := range []struct {
		text          string
		foldCase      bool
		ignored, kept string // paths; a folder ends in a slash
	}{
		{text: "*.o\n!keep.o", ignored: "a.o,x/.o", kept: "keep.o,a.oo,a.O"},
		{text: "\ufeffa\r\n#b\r\n\\#c\r\n\\!d", ignored: "a,#c,!d", kept: "#b,d"},
		{text: "a  \nb\\  \nc\\\\ ", ignored: `a,b ,c\`, kept: "a ,b,b  "},
		{text: "/a\nb/c\nd/", ignored: "a,b/c,d/,x/d/", kept: "x/a,x/b/c,d"},
		{text: "a/**\n**/b/c\nd/**/e", ignored: "a/x,a/x/y,b/c,x/y/b/c,d/e,d/x/y/e", kept: "a/,b/x/c,de"},
		{text: "[a-c]1\n[!a]2\n[[:digit:]]3\n[]]4\n{a,b}", ignored: "b1,b2,73,]4", kept: "d1,a2,a3,a"},
		{text: "[a\nb\\\n[[:nope:]]\n/\n!", kept: `[a,a,b,b\,n`},
		{text: "?", ignored: "a", kept: "é"},
		{text: "Build\n[a-c].TXT", foldCase: true, ignored: "build,BUILD,B.txt", kept: "d.txt"},
		{text: strings.Repeat("*a", 50) + "b*", kept: strings.Repeat("a", 250)},
		{text: strings.Repeat("**/a/", 50) + "b", kept: strings.Repeat("a/", 250)},
	} {
		var rules *Rules
		rules = rules.With("top", c.text, c.foldCase)
		for want, paths := range map[bool]string{true: c.ignored, false: c.kept} {
			for path := range strings.FieldsFuncSeq(paths, func(r rune) bool { return r == ',' }) {
				if name, isDir := strings.CutSuffix(path, "/"); rules.Match("top/"+name, isDir) != want {
					t.Errorf("%q: %q is ignored: %v, want %v", c.text, path, !want, want)
				}
			}
		}
	}
}
