package proposal

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOnePassAgreesWithLocate(t *testing.T) {
	letter := rapid.SampledFrom([]byte("ab\xff"))
	rapid.Check(t, func(t *rapid.T) {
		content := rapid.SliceOfN(letter, 1, 60).Draw(t, "content")
		var edits []Edit
		for _, text := range rapid.SliceOfN(rapid.SliceOfN(letter, 0, 6), 1, 50).Draw(t, "texts") {
			edits = append(edits, Edit{Old: string(text)})
		}
		found := findUnique(content, edits)
		for i, e := range edits {
			want, err := Locate(content, e.Old)
			if got, ok := found[i]; got != want || ok != (err == nil) {
				t.Fatalf("%q in %q: got %d, %v; Locate gives %d, %v", e.Old, content, got, ok, want, err)
			}
		}
	})
}

// manyEdits returns a change to every fifth line, last line first.
func manyEdits(n, width int) (before []byte, c Change) {
	var after []byte
	for i := range 5 * n {
		line := fmt.Sprintf("line %0*d;\n", width, i)
		before = append(before, line...)
		if i%5 == 0 {
			c.Edits = append(c.Edits, Edit{Old: line, New: strings.ToUpper(line)})
			line = strings.ToUpper(line)
		}
		after = append(after, line...)
	}
	slices.Reverse(c.Edits)
	c.Path, c.Action, c.Before, c.After = "f", ActionEdit, Hash(before), Hash(after)
	return before, c
}

func TestManyEditsKeepTheExactOnceRule(t *testing.T) {
	before, c := manyEdits(3000, 400)
	if len(firstBatch(c.Edits)) == len(c.Edits) {
		t.Fatal("the edits fit in one batch")
	}
	if _, err := c.Apply(before); err != nil {
		t.Fatal(err)
	}
	for old, count := range map[string]int{"absent": 0, "0001499": 11} {
		c.Edits[len(c.Edits)-1].Old = old
		_, err := c.Apply(before)
		if match, ok := errors.AsType[*MatchError](err); !ok || match.Count != count {
			t.Errorf("%q: got %v, want %d occurrences", old, err, count)
		}
	}
}

// BenchmarkManyEdits should report about the same time an edit at each size.
func BenchmarkManyEdits(b *testing.B) {
	for _, n := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			before, c := manyEdits(n, 7)
			for b.Loop() {
				if _, err := c.Apply(before); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/edit")
		})
	}
}
