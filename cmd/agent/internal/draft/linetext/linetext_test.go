package linetext

import (
	"slices"
	"strings"
	"testing"
)

func TestOccurrencesOverlap(t *testing.T) {
	lines := strings.Fields("a a b a a a")
	if got := Occurrences(lines, []string{"a", "a"}, 9); !slices.Equal(got, []int{0, 3, 4}) {
		t.Errorf("got %v", got)
	}
	if got := Occurrences(lines, []string{"a"}, 2); !slices.Equal(got, []int{0, 1}) {
		t.Errorf("with a limit, got %v", got)
	}
}

func TestClosest(t *testing.T) {
	lines := []string{"pass", "size = width * height", "return size"}
	if at, likeness := Closest(lines, []string{"size = w * height"}); at != 1 || likeness < Unlike {
		t.Errorf("got line %d, with a likeness of %v", at, likeness)
	}
	if _, likeness := Closest(lines, []string{"zzz qqq"}); likeness >= Unlike {
		t.Errorf("an unrelated line has a likeness of %v", likeness)
	}
}

func TestShiftConvertsLevels(t *testing.T) {
	spaces := Layout{Margin: "  ", Step: IndentStep(Split("\nif a:\n  if b:\n    c\n"))}
	tabs := Layout{Margin: "\t\t", Step: "\t"}
	for line, want := range map[string]string{"a": "\ta", "  a": "\t\ta", "     a": "\t\t\t a", " ": ""} {
		if got := Shift(line, spaces, tabs); got != want {
			t.Errorf("%q gives %q, want %q", line, got, want)
		}
	}
}
