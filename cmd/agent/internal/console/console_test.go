package console

import (
	"bufio"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnswerWrapsProseButNotCode(t *testing.T) {
	var out strings.Builder
	a := &answer{out: &out, width: 12}
	for _, r := range "one two three four\n```\n  a long line of code\n```\nend\n" {
		a.add(r)
	}
	if want := "one two\nthree four\n```\n  a long line of code\n```\nend\n"; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}

func TestKeysFoldAPasteAndStopAtCtrlC(t *testing.T) {
	k := &keys{in: bufio.NewReader(strings.NewReader("why " + pasteStart + "a\r\tb\r" + pasteEnd + "\x1b[D" + pasteStart + "c" + pasteEnd + "\x03rest"))}
	typed, err := io.ReadAll(k)
	if string(typed) != "why [paste 1: 2 lines]\x1b[Dc" || !errors.Is(err, context.Canceled) {
		t.Fatalf("got %q, %v", typed, err)
	}
	if got := k.expand("why [paste 1: 2 lines]?"); got != "why \na\n\tb\n?" {
		t.Errorf("expanded to %q", got)
	}
}

func TestHistoryLasts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	for _, line := range []string{"a", "b", "b", " "} {
		loadHistory(path).Add(line)
	}
	if h := loadHistory(path); h.Len() != 2 || h.At(0) != "b" {
		t.Errorf("got %q", h.lines)
	}
}
