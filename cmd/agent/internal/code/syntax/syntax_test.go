package syntax_test

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // rapid defines it
	m.Run()
}

func TestWords(t *testing.T) {
	const set syntax.Words = "<<= << int integer"
	for word, want := range map[string]bool{"<<": true, "integer": true, "int": true, "<": false, "in": false, "": false} {
		if set.Has(word) != want {
			t.Errorf("Has(%q) is not %v", word, want)
		}
	}
}

func TestRoles(t *testing.T) {
	f := lang.Parse("a.go", "func f() { for i := 0; i < n; i++ { a, b.c = g(i), 2 } }")
	var got []string
	for n := range f.Root.Walk {
		switch {
		case n.IsWritten(), n.IsCalled(), n.Plays(syntax.Condition):
			got = append(got, n.Text())
		}
	}
	if want := []string{"i", "i < n", "i", "a, b.c", "a", "b.c", "g"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

var paths = []string{"a.py", "a.go", "a.js", "a.ts", "a.vue", "a.rs", "A.java", "a.c", "a.cc"}

// check returns the first way in which parsing text breaks the package's contract.
func check(text string) error {
	for _, path := range paths {
		f := lang.Parse(path, text)
		if err := cmp.Or(checkTokens(f), checkTree(f)); err != nil {
			return fmt.Errorf("%s: %q: %w", path, text, err)
		}
	}
	return nil
}

func checkTokens(f *syntax.File) error {
	all := slices.Clone(f.Comments)
	for i := range f.Len() {
		all = append(all, f.At(i))
	}
	slices.SortFunc(all, func(a, b syntax.Token) int { return a.Offset - b.Offset })
	text := f.Text
	end := 0
	for _, t := range append(all, syntax.Token{Offset: len(text), Line: 1 + strings.Count(text, "\n")}) {
		switch {
		case t.Offset < end:
			return fmt.Errorf("token %+v overlaps the one before", t)
		case strings.Trim(text[end:t.Offset], " \t\n\v\f\r") != "":
			return fmt.Errorf("text before token %+v is in no token", t)
		case t.Kind != 0 && t.Text == "":
			return fmt.Errorf("token %+v is empty", t)
		case text[t.Offset:t.End()] != t.Text, t.Line != 1+strings.Count(text[:t.Offset], "\n"):
			return fmt.Errorf("misplaced token %+v", t)
		}
		end = t.End()
	}
	return nil
}

func checkTree(f *syntax.File) error {
	for n := range f.Root.Walk {
		end := n.Lo
		for _, kid := range n.Kids {
			isLinked := kid.Parent == n && kid.Has(kid.Op)
			isInPlace := end <= kid.Lo && kid.Hi <= n.Hi
			if !isLinked || !isInPlace {
				return fmt.Errorf("misplaced node %v of kind %d in %v of kind %d", kid.Span, kid.Kind, n.Span, n.Kind)
			}
			end = kid.Hi
		}
	}
	for i := range f.Len() {
		if !f.NodeAt(i).Has(i) {
			return fmt.Errorf("token %d is not in its node", i)
		}
	}
	ranges := lang.Of(f.Path).TestsIn(f)
	for _, fn := range f.Funcs {
		if fn.Line > fn.EndLine {
			return fmt.Errorf("misplaced function %+v", fn)
		}
		ranges = append(ranges, fn.Range)
	}
	for _, r := range ranges {
		if r.Start >= r.End || r.End > len(f.Text) {
			return fmt.Errorf("misplaced range %+v", r)
		}
	}
	return nil
}

func TestAnyTextParses(t *testing.T) {
	pieces := strings.Fields("a b A 1 . 0x ( ) [ ] { } ( ) { } < > </ /> => -> = := : :: ; , ? | * + @ # ! #[test] #![cfg(test)] " +
		"' \" ''' f\" r#\" ` ${ \\ / // /* */ /// ``` >>> \xff é record get of <script> </script> <template> <!-- -->")
	pieces = append(pieces, " ", "\n", "\n", "\n  ", "\r\n")
	rapid.Check(t, func(t *rapid.T) {
		keywords := strings.Fields(string(rapid.SampledFrom(lang.All()).Draw(t, "language").Grammar.Keywords))
		piece := rapid.SampledFrom(slices.Concat(pieces, keywords))
		for _, parts := range rapid.SliceOfN(rapid.SliceOfN(piece, 0, 40), 20, 20).Draw(t, "texts") {
			for _, gap := range []string{"", " "} {
				if err := check(strings.Join(parts, gap)); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}

func height(n *syntax.Node) int {
	most := 0
	for _, kid := range n.Kids {
		most = max(most, height(kid))
	}
	return most + 1
}

func TestEndlessNestingIsBounded(t *testing.T) {
	const repeats, highest = 3000, 1000
	for _, unit := range []string{"(", "{", "a+", "a.", "a=", "a,", "-", "a?b:", "if a:", "if(a)", "x=>", "`${", "f'{", "<a>{", "a<", "else "} {
		for _, path := range paths {
			text := strings.Repeat(unit, repeats) + strings.Repeat(")", repeats)
			if got := height(lang.Parse(path, text).Root); got > highest {
				t.Errorf("%s: %q gives a tree of height %d", path, unit, got)
			}
		}
	}
}

func TestFuncAt(t *testing.T) {
	f := lang.Parse("a.py", "x = 1\ndef a():\n    def b():\n        pass  # end\n    return b\n")
	for line, want := range []string{1: "", 2: "a", 3: "b", 4: "b", 5: "a", 6: ""} {
		got := ""
		if fn := f.FuncAt(line); fn != nil {
			got = fn.Name
		}
		if got != want {
			t.Errorf("line %d is in %q, want %q", line, got, want)
		}
	}
	if b := f.FuncAt(3); f.Text[b.Start:b.End] != "    def b():\n        pass  # end\n" {
		t.Errorf("b is %q", f.Text[b.Start:b.End])
	}
	if lang.Parse("a.rb", "def a; end") != nil {
		t.Error("parsed an unknown language")
	}
}

func FuzzParse(f *testing.F) {
	f.Add("def f(a):\n return f'{a}'\nfunc (a A) f() {`${/a/}`}\n#[test] fn a<'a>() {} const a = (b): c => <p/>")
	f.Fuzz(func(t *testing.T, text string) {
		if err := check(text); err != nil {
			t.Fatal(err)
		}
	})
}
