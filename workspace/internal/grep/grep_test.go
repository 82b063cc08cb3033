package grep

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// scan feeds text in pieces of so many characters, or whole for 0.
func scan(t *testing.T, expr, text string, pieceLen int) map[int]string {
	t.Helper()
	pattern, err := Compile(expr)
	if err != nil {
		t.Fatal(err)
	}
	scanner, got := pattern.NewScanner(), map[int]string{}
	for text != "" {
		block := text
		if chars := strings.SplitN(text, "", pieceLen+1); pieceLen > 0 && len(chars) > pieceLen {
			block = strings.Join(chars[:pieceLen], "")
			if end := strings.LastIndex(block, "\n"); end >= 0 {
				block = block[:end+1]
			}
			block = strings.TrimSuffix(block, "\r")
		}
		text = text[len(block):]
		for line, excerpt := range scanner.Scan([]byte(block), text != "" && !strings.HasSuffix(block, "\n")) {
			if _, twice := got[line]; twice {
				t.Fatalf("%q matched line %d twice", expr, line)
			}
			got[line] = excerpt
		}
	}
	return got
}

func checkAgainstRegexp(t *testing.T, expr, text string) (matches int) {
	t.Helper()
	re, err := regexp.Compile(expr)
	if err != nil {
		re = regexp.MustCompile(regexp.QuoteMeta(expr))
	}
	var want []int
	for i, line := range slices.Collect(strings.Lines(strings.ReplaceAll(text, "\r\n", "\n"))) {
		if re.MatchString(strings.TrimSuffix(line, "\n")) {
			want = append(want, i+1)
		}
	}
	for _, pieceLen := range []int{0, 2, 7} {
		if got := slices.Sorted(maps.Keys(scan(t, expr, text, pieceLen))); !slices.Equal(got, want) {
			t.Fatalf("%q in %q, in pieces of %d: lines %v, want %v", expr, text, pieceLen, got, want)
		}
	}
	return len(want)
}

func TestAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(most int, parts ...string) (s string) {
		for range random.IntN(most + 1) {
			s += parts[random.IntN(len(parts))]
		}
		return s
	}
	matches := 0
	for range 5000 {
		expr := some(1, "(?i)", "(?i)", "(?m)", "(?s)") + some(6,
			"a", "Q", "qz", "k", "S", "é", "É", "İ", "世", "\u212a", "\ufffd", " ", ".", "[Qz]", "[^a]", "[é世]", `\w`, `\s`, `\pL`, `\n`, `\r`,
			"^", "$", `\b`, `\B`, `\z`, "|", "|", "*", "+", "?", "{2}", "{0,2}", "(", ")", "(Q|zk)", "(?i:sq)", "(?:)")
		text := some(80, "a", "A", "q", "Q", "z", "Z", "qz", "k", "K", "s", "S", "é", "É", "İ", "世", "\u212a", "\u017f", "\xff", " ", "(", "*", "\n", "\n", "\r\n", "\r")
		matches += checkAgainstRegexp(t, expr, text)
	}
	if matches < 5000 {
		t.Errorf("only %d lines matched, which tests too little", matches)
	}
}

func FuzzAgreesWithRegexp(f *testing.F) {
	f.Add(`(?i)^func \w+(ask|Key)\($`, "func taſK(\r\nfunc (\n")
	f.Fuzz(func(t *testing.T, expr, text string) {
		if utf8.ValidString(expr) && utf8.ValidString(text) {
			checkAgainstRegexp(t, expr, text)
		}
	})
}

func TestAutomatonStaysSmall(t *testing.T) {
	const expr = `a[ab]{16}$` // 2^17 states
	random := rand.New(rand.NewPCG(3, 4))
	pattern, _ := Compile(expr)
	d, re := newDFA(pattern.prog), regexp.MustCompile(expr)
	for range 100 {
		line := make([]byte, 300)
		for i := range line {
			line[i] = "ab"[random.IntN(2)]
		}
		if state, _ := d.run(start, line, true); (state == matched) != re.Match(line) {
			t.Fatalf("%s: state %d", line, state)
		}
		if size := 4 * len(d.table); size > maxCache {
			t.Fatalf("the table has %d bytes", size)
		}
	}
}

func TestRequired(t *testing.T) {
	for expr, want := range map[string]string{
		`func \w+Handler\(`: "[Handler(]",
		`(TODO|FIXME):`:     "[TODO FIXME]",
		`(?i)Mutex`:         "[mutex]",
		`(?i)task`:          "[task \u212a \u017f]",
		`(?:Quux)+\d`:       "[Quux]",
		`(Quux)?\w`:         "[]",
		`Quux|\w`:           "[]",
	} {
		re, err := syntax.Parse(expr, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, n := range required(re.Simplify()) {
			got = append(got, n.text)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: needles %v, want %s", expr, got, want)
		}
	}
}

func TestExcerpt(t *testing.T) {
	é := func(n int) string { return strings.Repeat("é", n) }
	for _, c := range []struct {
		line     string
		pieceLen int
		want     string
	}{
		{"\ta hit\xff\r\n", 0, "\ta hit\ufffd"},
		{é(297) + "hit", 0, é(297) + "hit"},
		{"hit" + é(1000), 0, "hit" + é(297) + "…"},
		{é(1000) + "hit", 0, "…" + é(297) + "hit"},
		{é(1000) + "hit" + é(1000), 0, "…" + é(197) + "hit" + é(100) + "…"},
		{é(1999) + "hit" + é(2000), 1000, "…" + é(197) + "hit" + é(100) + "…"},
	} {
		if got := scan(t, "hit", c.line, c.pieceLen)[1]; got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestCompileRefusesInvalidUTF8(t *testing.T) {
	if _, err := Compile("a\xff"); err == nil {
		t.Error("no error")
	}
}
