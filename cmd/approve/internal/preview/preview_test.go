package preview

import (
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"

	"countersign/cmd/approve/internal/apply"
	"countersign/internal/diff"
	"countersign/internal/safetext"
	"countersign/proposal"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // rapid defines it
	m.Run()
}

func edited(path, before, after string) apply.File {
	return apply.File{Path: path, Named: path, Action: proposal.ActionEdit, Before: []byte(before), After: []byte(after), Mode: 0o644}
}

func untested() *proposal.Proposal {
	return &proposal.Proposal{Trial: proposal.Trial{Verdict: proposal.NotTested}}
}

func prepared(p *proposal.Proposal, files ...apply.File) *Preview {
	v, err := New("0123", p, files, false)
	if err != nil {
		panic(err)
	}
	return v
}

func draw(p *proposal.Proposal, s Screen, files ...apply.File) string {
	var out strings.Builder
	s.Out = &out
	if err := prepared(p, files...).Draw(s); err != nil {
		panic(err)
	}
	return out.String()
}

func utf16LE(s string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + s)) {
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}

func TestDiff(t *testing.T) {
	const latin = "# coding: latin-1\n"
	for name, tt := range map[string]struct{ before, after, want string }{
		"CRLF":             {"a\r\nb\r\n", "a\r\nc\r\n", "File f: CRLF line ends\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n"},
		"LF into CRLF":     {"a\r\nb\r\n", "a\r\nb\n", "File f: mixed line ends\n@@ -1,2 +1,2 @@\n a<CR>\n-b<CR>\n+b\n"},
		"all line ends":    {"a\r\n", "a\n", "@@ -1 +1 @@\n-a<CR>\n+a\n"},
		"stray CR":         {"a\r\n", "a\r\r\nb\rc\r", "File f: CRLF line ends\n@@ -1 +1,2 @@\n-a\n+a<CR>\n+b<CR>c<CR>\n" + diff.NoNewline + "\n"},
		"UTF-16":           {utf16LE("é\r\n"), utf16LE("ü\r\n"), "File f: UTF-16LE with BOM; CRLF line ends\n@@ -1 +1 @@\n-é\n+ü\n"},
		"to UTF-16":        {"a\n", utf16LE("a\n"), "File f: UTF-8 becomes UTF-16LE with BOM\n@@ -1 +1 @@\n-a\n+<U+FEFF>a\n"},
		"BOM kept":         {"\uFEFFa\n", "\uFEFFb\n", "File f: UTF-8 with BOM\n@@ -1 +1 @@\n-a\n+b\n"},
		"BOM dropped":      {"\uFEFFa\n", "a\n", "File f: UTF-8 with BOM becomes UTF-8\n@@ -1 +1 @@\n-<U+FEFF>a\n+a\n"},
		"only a BOM":       {"", "\uFEFF", "File f: UTF-8 becomes UTF-8 with BOM\n@@ -0,0 +1 @@\n+<U+FEFF>\n" + diff.NoNewline + "\n"},
		"Latin-1":          {"caf\xe9\n", "th\xe9\n", "File f: Latin-1\n@@ -1 +1 @@\n-café\n+thé\n"},
		"last accent goes": {"caf\xe9\n", "tea\n", "File f: Latin-1\n@@ -1 +1 @@\n-café\n+tea\n"},
		"declared Latin-1": {latin, latin + "\xe9\n", "File f: Latin-1\n@@ -1 +1,2 @@\n " + latin + "+é\n"},
		"to Latin-1":       {"café\n", "caf\xe9\n", "File f: UTF-8 becomes Latin-1\n@@ -1 +1 @@\n-café\n+caf<0xE9>\n"},
		"GBK":              {"\xd6\xd0\n", "\xce\xc4\n", "File f: an unknown legacy encoding\n@@ -1 +1 @@\n-<0xD6><0xD0>\n+<0xCE><0xC4>\n"},
		"NUL":              {"a\n", "a\x00\n", "File f: UTF-8 becomes binary\n@@ -1 +1 @@\n-a\n+a<U+0000>\n"},
		"hidden":           {"a\n", "\x1b[2Ka\u202e\u200b\n", "@@ -1 +1 @@\n-a\n+<ESC>[2Ka<U+202E><U+200B>\n"},
		"final newline":    {"a\n", "a", "@@ -1 +1 @@\n-a\n+a\n" + diff.NoNewline + "\n"},
		"trailing blanks":  {"  a b\n", "  a b \t\n", "@@ -1 +1 @@\n-  a b\n+  a b·→\n"},
		"indent":           {"\ta b\n", "    a b\n", "@@ -1 +1 @@\n-→a b\n+····a b\n"},
		"inner blanks":     {"a  b\n", "a\tb\n", "@@ -1 +1 @@\n-a··b\n+a→b\n"},
		"two hunks": {"a\n1\n2\n3\n4\n5\n6\n7\nb\n", "1\n2\n3\n4\n5\n6\n7\nB\n",
			"@@ -1,4 +1,3 @@\n-a\n 1\n 2\n 3\n@@ -6,4 +5,4 @@\n 5\n 6\n 7\n-b\n+B\n"},
	} {
		got := prepared(untested(), edited("f", tt.before, tt.after)).Summary().Diff
		if got = strings.Replace(got, "--- a/f\n+++ b/f\n", "", 1); got != tt.want {
			t.Errorf("%s: got\n%swant\n%s", name, got, tt.want)
		}
	}
}

func TestChangedWordsAreHighlighted(t *testing.T) {
	got := draw(untested(), Screen{Colour: true}, edited("f", "return total // groups\n", "return count // groups\n"))
	marked := regexp.MustCompile("\x1b\\[3[12];7m([^\x1b]*)").FindAllStringSubmatch(got, -1)
	if len(marked) != 2 || marked[0][1] != "total" || marked[1][1] != "count" {
		t.Errorf("got %q", got)
	}
}

func TestWarnings(t *testing.T) {
	adds := func(line string) apply.File { return edited("f", "x\n", "x\n"+line+"\n") }
	with := func(change func(*apply.File)) apply.File { f := adds("y"); change(&f); return f }
	for want, f := range map[string]apply.File{
		"touches a test: tests/a.py":                                           edited("tests/a.py", "a", "b"),
		"touches CI or a hook: .github/w.yml":                                  edited(".github/w.yml", "a", "b"),
		"touches a build or dependency file: go.mod":                           edited("go.mod", "a", "b"),
		"touches a build or dependency file: f":                                with(func(f *apply.File) { f.Named = "Makefile" }),
		"changes a test's expected output: f":                                  with(func(f *apply.File) { f.Named = "expected/half.txt" }),
		"touches an executable: f":                                             with(func(f *apply.File) { f.Mode = 0o755 }),
		"touches an executable: run.ps1":                                       edited("run.ps1", "a", "b"),
		"deletes a file: f":                                                    with(func(f *apply.File) { f.Action, f.After = proposal.ActionDelete, nil }),
		"touches a hard-linked file: f (its other names keep the old content)": with(func(f *apply.File) { f.HardLinked = true }),
		"changes the line ends: f (LF to mixed)":                               adds("y\r"),
		"changes the encoding: f (UTF-8 to Latin-1)":                           adds("caf\xe9"),
		"adds hidden characters: f (<U+202E>, <CR>)":                           adds("\u202e\u202ea\rb"),
		"has hidden characters in a name: a<U+200B> (<U+200B>)":                edited("a\u200b", "a", "b"),
		"adds a skip mark: f (skip)":                                           adds(`@unittest.skip("later")`),
		"adds a skip mark: a.rs (ignore)":                                      edited("a.rs", "", "#[ignore]\nitems.skip(1)"),
		"silences a check: f (noqa, type: ignore)":                             adds("import os  # noqa: F401\nx: int = None  # type: ignore"),
		"adds a skip mark: f (Skip)":                                           adds("t.Skip()"),
		"adds a call that starts a process: f (os.exec)":                       adds("os.execvp(a, b)"),
		"adds a call that starts a process: f (exec.Command)":                  adds("exec.CommandContext(ctx, a)"),
		"adds a call that opens a connection: f (net.Dial)":                    adds("net.DialTimeout(a, b, c)"),
		"adds a call that opens a connection: f (fetch)":                       adds("await fetch(url)"),
		"": edited("f", "subprocess.run(a)\r\nx\r\n", "subprocess.run(a)\r\nexit(curly.skipped, prefetch(), iter.skip_while)\r\n"),
	} {
		if got := strings.Join(prepared(untested(), f).warnings, "\n"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTrial(t *testing.T) {
	tried := func(verdict proposal.Verdict, sandbox string) proposal.Trial {
		return proposal.Trial{Verdict: verdict, Sandbox: sandbox, Before: proposal.Count{Passed: 2, Total: 3}, After: proposal.Count{Passed: 3, Total: 3}}
	}
	for want, p := range map[string]proposal.Proposal{
		"\nTried in a sandbox: 3 of 3 tests pass (before: 2 of 3)\n":  {Trial: tried(proposal.Passes, "landlock")},
		"\nTried on a scratch copy, unconfined: 3 of 3":               {Trial: tried(proposal.Passes, "none")},
		"\nWarning: THIS PATCH BREAKS THE TESTS":                      {Trial: tried(proposal.Breaks, "")},
		"\nWarning: THIS PATCH BREAKS A CHECK":                        {Trial: proposal.Trial{Verdict: proposal.Breaks, Reason: "the tests pass, but the check lint now fails"}},
		"\nWarning: THIS PATCH DROPS TESTS":                           {Trial: tried(proposal.DropsTests, "")},
		"\nWarning: THIS PATCH FIXED NOTHING":                         {Trial: tried(proposal.NoChange, "")},
		"\nVerdict: not-tested, by the proposer's record: no tests\n": {Trial: proposal.Trial{Verdict: proposal.NotTested, Reason: "no tests"}},
		"\nWarning: flaky tests make the verdict less sure: a, b\n":   {Trial: proposal.Trial{Flaky: []string{"a", "b"}}},
		"\nFailing: 1, 2, 3, 4, 5 and 2 more\n":                       {Trial: proposal.Trial{Failing: strings.Split("1234567", "")}},
		"\nWarning: the proposer says: a<LF>b\n":                      {Notes: []string{"a\nb"}},
		"Proposal 0123, from the built-in search (no model)\n":        {Proposer: "search"},
	} {
		got := draw(&p, Screen{}, edited("f", "a", "b"))
		if !strings.Contains(got, want) || strings.Contains(got, "sandbox") != (p.Trial.Sandbox == "landlock") {
			t.Errorf("got\n%swant %q", got, want)
		}
	}
}

// Whatever a proposal says, every row fits the terminal, and none starts with
// words of the proposal's choosing.
func TestNothingPassesForApprovesOwnLine(t *testing.T) {
	const forged = "FORGED"
	piece := rapid.SampledFrom([]string{forged, "+" + forged, "\n", "\r", "\r\n", "\t", "\v", "\f", "\b", "\u2028", "\u0085", "\x9b", "\x1b[1A", "漢字", "\xff", " ", "       "})
	text := rapid.Map(rapid.SliceOfN(piece, 0, 40), func(pieces []string) string { return strings.Join(pieces, "") })
	own := regexp.MustCompile(`^(Proposal |Rationale:|Verdict: |Beyond |Tried |Failing: |Warning: |File |--- |@@ |\\ No |1 file, |  \| |> |[-+ ]|$)`)
	styles := regexp.MustCompile("\x1b\\[[0-9;]*m")
	rapid.Check(t, func(t *rapid.T) {
		say := func() string { return text.Draw(t, "text") }
		p := &proposal.Proposal{Rationale: say(), Proposer: say(), Notes: []string{say()},
			Trial: proposal.Trial{Verdict: proposal.Passes, Reason: say(), Failing: []string{say()}, Flaky: []string{say()}}}
		p.Trial.Effects = []proposal.Effect{{Call: say(), Before: say(), After: say()}}
		screen := Screen{Width: rapid.IntRange(24, 100).Draw(t, "width"), Colour: rapid.Bool().Draw(t, "colour")}
		got := styles.ReplaceAllString(draw(p, screen, edited(say(), say(), say())), "")
		if !utf8.ValidString(got) || strings.ContainsFunc(got, safetext.Hidden) {
			t.Fatalf("something hidden got through: %q", got)
		}
		inDiff := false
		for row := range strings.SplitSeq(got, "\n") {
			inDiff = inDiff || row == ""
			forged := !own.MatchString(row)
			if !forged && !inDiff {
				forged = strings.ContainsAny(row[:1], "+->")
			}
			if forged || columns(row) > screen.Width {
				t.Fatalf("the row %q is forged or too wide in\n%s", row, got)
			}
		}
	})
}

func columns(row string) (n int) {
	for _, r := range row {
		switch n++; r {
		case '\t':
			n = (n + 7) / 8 * 8
		case '漢', '字':
			n++
		}
	}
	return n
}

// Any change of bytes shows: as lines that read differently, or as a change of
// encoding. Colour loses nothing.
func TestEveryChangeIsVisible(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", " ", "\t", "\n", "\r\n", "\r", "é", "\xe9", "\uFEFF", "\u00a0", "\xa0", "\x00"})
	content := rapid.Custom(func(t *rapid.T) string {
		text := strings.Join(rapid.SliceOfN(piece, 0, 3).Draw(t, "pieces"), "")
		if rapid.IntRange(0, 3).Draw(t, "utf16") == 0 {
			return utf16LE(text)
		}
		return text
	})
	styles := regexp.MustCompile("\x1b\\[[0-9;]*m")
	rapid.Check(t, func(t *rapid.T) {
		before, after := content.Draw(t, "before"), content.Draw(t, "after")
		f := edited("f", before, after)
		got := prepared(untested(), f).Summary().Diff
		var olds, news []string
		_, body, _ := strings.Cut(got, "@@\n")
		for line := range strings.Lines(strings.ReplaceAll(body, "\n"+diff.NoNewline, diff.NoNewline)) {
			if line[0] != '+' {
				olds = append(olds, strings.TrimRight(strings.ReplaceAll(line[1:], "\t", " "), " \n"))
			}
			if line[0] != '-' {
				news = append(news, strings.TrimRight(strings.ReplaceAll(line[1:], "\t", " "), " \n"))
			}
		}
		if before != after && slices.Equal(olds, news) && !strings.Contains(got, " becomes ") {
			t.Fatalf("%q to %q shows as\n%s", before, after, got)
		}
		if coloured := draw(untested(), Screen{Colour: true}, f); styles.ReplaceAllString(coloured, "") != draw(untested(), Screen{}, f) {
			t.Fatalf("colour changes the text: %q", coloured)
		}
	})
}
