package diff

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // rapid defines it
	m.Run()
}

// check fails unless the changes are whole, correctly numbered lines that turn
// before into after.
func check(t interface{ Fatalf(string, ...any) }, before, after string, changes []Change) {
	var out strings.Builder
	done := 0
	for i, c := range changes {
		touchesPrevious := i > 0 && c.Old.Start <= done
		if touchesPrevious || c.Old.Count+c.New.Count == 0 {
			t.Fatalf("change %d is empty, or touches the one before: %+v", i, changes)
		}
		for _, side := range []struct {
			text string
			Span
		}{{before, c.Old}, {after, c.New}} {
			if len(lines(side.text[:side.Start])) != side.Line-1 || len(lines(side.text[side.Start:side.End])) != side.Count ||
				len(lines(side.text[:side.End]))+len(lines(side.text[side.End:])) != len(lines(side.text)) {
				t.Fatalf("%+v is not those whole lines of %q", side.Span, side.text)
			}
		}
		out.WriteString(before[done:c.Old.Start] + after[c.New.Start:c.New.End])
		done = c.Old.End
	}
	if out.String()+before[done:] != after {
		t.Fatalf("the changes %+v do not turn %q into %q", changes, before, after)
	}
}

func lines(s string) []string { return slices.Collect(strings.Lines(s)) }

func TestLines(t *testing.T) {
	for _, tt := range []struct{ before, after, want string }{
		{"a\n", "a\n", ""},
		{"", "a\n", "1,0>1,1 "},
		{"a\nb\nc\n", "a\nc\n", "2,1>2,0 "},
		{"a\nb", "a\nb\n", "2,1>2,1 "},
		{"a\nb\n", "a\nxb\n", "2,1>2,1 "},
		{"a\nb\nc\nd\n", "x\nb\nc\ny\nz\n", "1,1>1,1 4,1>4,2 "},
		{"a\r\n", "a\n", "1,1>1,1 "},
		{"\xe9\n", "\xe8\n", "1,1>1,1 "}, // go-diff alone takes invalid bytes for equal
	} {
		changes, got := Lines(tt.before, tt.after), ""
		check(t, tt.before, tt.after, changes)
		for _, c := range changes {
			got += fmt.Sprintf("%d,%d>%d,%d ", c.Old.Line, c.Old.Count, c.New.Line, c.New.Count)
		}
		if got != tt.want {
			t.Errorf("%q to %q: got %q, want %q", tt.before, tt.after, got, tt.want)
		}
	}
}

func TestRandomTexts(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a\n", "b\n", "c\n", "\n", "a", "\r\n", "\xff", strings.Repeat("long\n", 300)})
	text := rapid.Map(rapid.SliceOfN(piece, 0, 20), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		head, tail := text.Draw(t, "head"), text.Draw(t, "tail")
		before, after := head+text.Draw(t, "before")+tail, head+text.Draw(t, "after")+tail
		check(t, before, after, Lines(before, after))
	})
}

// Long texts take another way, by the lines that occur once.
func TestRandomLongTexts(t *testing.T) {
	line := rapid.Map(rapid.IntRange(0, 30), func(n int) string { return fmt.Sprintln("line", n) })
	text := rapid.Map(rapid.SliceOfN(line, 0, 20), func(lines []string) string { return strings.Join(lines, "") })
	filler := strings.Repeat("\n", maxDirect/2)
	rapid.Check(t, func(t *rapid.T) {
		before := "a\n" + text.Draw(t, "a1") + filler + text.Draw(t, "a2") + "a"
		after := "b\n" + text.Draw(t, "b1") + filler + text.Draw(t, "b2") + "b"
		check(t, before, after, Lines(before, after))
	})
}

func numbered(n int) string {
	var text []byte
	for i := range n {
		text = fmt.Appendf(text, "%d\n", i)
	}
	return string(text)
}

// go-diff's own line mode panics on this many distinct lines.
func TestMoreLinesThanRunes(t *testing.T) {
	body := numbered(1_120_000)
	if added, removed := Count(Lines("a\n"+body+"b\n", "x\n"+body+"y\n")); added != 2 || removed != 2 {
		t.Errorf("got +%d -%d, want +2 -2", added, removed)
	}
}

// However far apart and many they are, small changes stay small in the diff.
func TestScatteredChanges(t *testing.T) {
	var before, after strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&before, "func f%d() {\n\treturn 1\n}\n\n", i)
		fmt.Fprintf(&after, "func f%d() {\n\treturn %d\n}\n\n", i, 1+i%2)
	}
	if added, removed := Count(Lines(before.String(), after.String())); added != 10_000 || removed != 10_000 {
		t.Errorf("got +%d -%d, want +10000 -10000", added, removed)
	}
}

func FuzzLines(f *testing.F) {
	f.Add("a\nb\nc", "b\n\xff\nc\n")
	f.Add("x\nx\n", "x\nx\nx\n")
	f.Fuzz(func(t *testing.T, before, after string) { check(t, before, after, Lines(before, after)) })
}

func BenchmarkLines(b *testing.B) {
	before := numbered(100_000)
	for name, after := range map[string]string{
		"one":       strings.Replace(before, "\n50000\n", "\nx\n", 1),
		"both-ends": "x\n" + before + "y\n",
		"scattered": strings.ReplaceAll(before, "00\n", "00x\n"),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Lines(before, after)
			}
		})
	}
}
