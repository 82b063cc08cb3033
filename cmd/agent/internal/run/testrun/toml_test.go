package testrun

import (
	"slices"
	"testing"
)

func TestTOMLFindsAKeyHoweverItIsWritten(t *testing.T) {
	for _, text := range []string{
		"[a.b]\nc = 'x'", "[a]\nb.c = \"x\" # why", "a = { b = { c = 'x' } }", "\ufeff[ a . \"b\" ]\r\nc = 'x'\r\n",
		"[a.b]\nc = 'x'\n[broken", "[a.b]\nc = 'x'\nc = 'twice'",
	} {
		file := ParseTOML(text)
		if !file.Has("a.b") || file.String("a.b.c") != "x" {
			t.Errorf("%q: got %v", text, file)
		}
		if file.Has("a.b.c.d") || file.Has("b") {
			t.Errorf("%q: has a key that it does not hold", text)
		}
	}
}

func TestTOMLEntriesReachIntoListsOfTables(t *testing.T) {
	file := ParseTOML("list = ['x', 1, 'y']\n# [[old]]\n[[bin]]\npath = 'a'\n[[bin]]\npath = 'b'")
	var keys []string
	for _, entry := range file.Entries() {
		keys = append(keys, entry.Table+":"+entry.Key)
	}
	if !slices.Equal(keys, []string{":bin", "bin:path", "bin:path", ":list"}) {
		t.Errorf("got %q", keys)
	}
	if got := file.Strings("list"); !slices.Equal(got, []string{"x", "y"}) {
		t.Errorf("got %q", got)
	}
}
