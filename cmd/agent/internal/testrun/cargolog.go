package testrun

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
)

var (
	cargoTarget  = pattern(`(?:^ |  ) +(?:Running (?:unittests )?(\S+) \(.*?([^/\\]+)-[0-9a-f]{16}(?:\.exe)?\)|Doc-tests (\S+))$`)
	cargoCount   = pattern(`^running (\d+) tests?$`)
	cargoTest    = pattern(`^test (.+?)(?: - (?:should panic|compile fail|compile))? \.\.\. (.*)$`)
	cargoSection = pattern(`^---- (.+) stdout ----$`)
	cargoSummary = pattern(`^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored;`)
	cargoDocLine = pattern(`^(\S+) - (.*?) ?\(line (\d+)\)$`)
	cargoPanic   = pattern(`(?m)^thread '.*'(?: \(\d+\))? panicked at (.*):\n`)
	cargoThread  = pattern(`' \(\d+\)`)
	cargoSides   = pattern(`^(assertion .*)\n +left: (.*)\n +right: (.*)`)
	cargoChatter = pattern(`^ +(Compiling|Finished|Blocking|Locking|Adding) `)
	cargoNoise   = pattern(`^(note: (run with|Some details)|error: could not compile|For more information|Some errors have|warning: build failed|$)`)
)

// cargoLog follows the output of `cargo test`, as stable Rust has no other
// channel. Results count only between a binary's "running" line and its list of
// failures, where captured output is shown, and must add up to its own totals.
type cargoLog struct {
	a         *attempt
	build     capture // the compiler's errors
	inWarning bool
	target    cargoBinary
	started   bool // a test binary has
	left      int  // results still to come from this binary
	open      bool // it has not printed its totals
	short     bool // some binary stopped early
	cases     []*cargoCase
	first     int        // this binary's first case
	current   *cargoCase // running, or having its output shown
}

type cargoBinary struct{ source, crate string }

type cargoCase struct {
	cargoBinary
	name    string
	outcome Outcome // "" while it runs
	printed capture
}

func (l *cargoLog) line(raw []byte) {
	line := plain(string(raw))
	if cargoChatter().MatchString(line) {
		return
	}
	l.a.output.add(line + "\n")
	// A binary that exits in mid-line leaves the next one's heading stuck to that line.
	const longestHeading = 1000
	m := cargoTarget().FindStringSubmatch(line[max(0, len(line)-longestHeading):])
	if m == nil || l.current != nil && l.left == 0 {
		l.body(line)
		return
	}
	if before := strings.TrimSuffix(line, m[0]); before != "" {
		l.body(before + " ")
	}
	l.short = l.short || l.open
	l.target = cargoBinary{strings.ReplaceAll(m[1], `\`, "/"), m[2] + m[3]}
	l.started, l.open, l.left, l.current = true, false, 0, nil
}

func (l *cargoLog) body(line string) {
	switch {
	case !l.started:
		l.inWarning = strings.HasPrefix(line, "warning") || l.inWarning && !strings.HasPrefix(line, "error")
		if !l.inWarning {
			l.build.add(line + "\n")
		}
	case !l.open:
		if m := cargoCount().FindStringSubmatch(line); m != nil {
			l.left, _ = strconv.Atoi(m[1])
			l.open, l.first = true, len(l.cases)
		}
	case l.left > 0:
		l.result(line)
	default:
		l.detail(line)
	}
}

// result reads "test NAME ... ok". A child process's output can come before the last word.
func (l *cargoLog) result(line string) {
	if l.current != nil && (cargoTest().MatchString(line) || line == "failures:" || cargoSummary().MatchString(line)) {
		// That output had no line end, and the last word is stuck to it.
		if l.current.outcome = cargoOutcome(strings.TrimSpace(l.current.printed.String()), strings.HasSuffix); l.current.outcome != "" {
			if l.left, l.current = l.left-1, nil; l.left == 0 {
				l.detail(line)
				return
			}
		}
	}
	if m := cargoTest().FindStringSubmatch(line); m != nil && l.current == nil && len(l.cases) < maxTests {
		l.current = &cargoCase{cargoBinary: l.target, name: m[1], printed: capture{keep: 4 * maxMessage}}
		l.cases, line = append(l.cases, l.current), m[2]
	}
	if l.current == nil {
		return
	}
	word, _, _ := strings.Cut(line, ", ")
	if l.current.outcome = cargoOutcome(word, strings.EqualFold); l.current.outcome == "" {
		l.current.printed.add(line + "\n")
		return
	}
	l.left, l.current = l.left-1, nil
}

func cargoOutcome(text string, match func(text, word string) bool) Outcome {
	for word, outcome := range map[string]Outcome{"ok": Pass, "FAILED": Fail, "ignored": Skip} {
		if match(text, word) {
			return outcome
		}
	}
	return ""
}

// detail reads what follows the results: each failure's output, then the totals.
func (l *cargoLog) detail(line string) {
	if m := cargoSection().FindStringSubmatch(line); m != nil {
		l.current = nil
		if i := slices.IndexFunc(l.cases[l.first:], func(c *cargoCase) bool { return c.name == m[1] && c.outcome == Fail }); i >= 0 {
			l.current = l.cases[l.first+i]
		}
	} else if line == "failures:" {
		l.current = nil
	} else if l.current != nil {
		l.current.printed.add(line + "\n")
	} else if m := cargoSummary().FindStringSubmatch(line); m != nil {
		count := map[Outcome]int{}
		for _, c := range l.cases[l.first:] {
			count[c.outcome]++
		}
		l.open = !slices.Equal(m[1:], []string{strconv.Itoa(count[Pass]), strconv.Itoa(count[Fail]), strconv.Itoa(count[Skip])})
	}
}

func (l *cargoLog) conclude() {
	a, build := l.a, l.build.String()
	a.finished = !l.short && !l.open
	switch {
	case l.started || a.result.ExitCode == 0 || a.result.TimedOut:
	case strings.Contains(build, "--offline") || strings.Contains(build, "offline mode"):
		a.missing = "a crate is not downloaded; run: cargo fetch"
	default:
		a.broken = cmp.Or(withoutLines(build, cargoNoise()), "cargo test failed to start")
	}
	var docs []Test
	for _, c := range l.cases {
		if t := c.test(a); t.group == "doc" {
			docs = append(docs, t)
		} else {
			a.tests = append(a.tests, t)
		}
	}
	// Rustdoc sorts by name, in which line 10 comes before line 9.
	slices.SortStableFunc(docs, func(a, b Test) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Place.Line, b.Place.Line))
	})
	a.tests = append(a.tests, docs...)
}

func (c *cargoCase) test(a *attempt) Test {
	t := Test{Name: c.crate + "::" + c.name, Short: c.name[strings.LastIndex(c.name, ":")+1:], Outcome: cmp.Or(c.outcome, Fail), key: c.name}
	if path.Base(c.source) != "lib.rs" && strings.HasPrefix(c.source, "src/") {
		t.Name = c.crate + " (bin)::" + c.name
	}
	if t.Outcome == Fail {
		c.explain(a, &t)
	}
	// A patch moves a doc test's line, so the name leaves it out.
	if m := cargoDocLine().FindStringSubmatch(c.name); m != nil {
		line, _ := strconv.Atoi(m[3])
		t.Name, t.Short, t.group = strings.TrimSpace("doc test "+m[1]+" "+m[2]), m[2][strings.LastIndex(m[2], ":")+1:], "doc"
		if file := a.file(m[1]); file != "" {
			t.Place = Place{file, line}
		}
	}
	return t
}

func (c *cargoCase) explain(a *attempt, t *Test) {
	text := c.printed.String()
	message, trace, _ := strings.Cut(text, "stack backtrace:\n")
	if at := cargoPanic().FindStringSubmatchIndex(message); at != nil {
		message, t.Frames = message[at[1]:], a.places(message[at[2]:at[3]])
	}
	// A backtrace is relative to its package, which in a workspace is not the root.
	pkg := "."
	if len(t.Frames) > 0 {
		if parts := strings.FieldsFunc(t.Frames[0].Path, func(r rune) bool { return r == '/' }); len(parts) > 2 {
			pkg = path.Join(parts[:max(slices.Index(parts, "src"), slices.Index(parts, "tests"), 0)]...)
		}
	}
	for function := range strings.SplitSeq(trace, ": ") {
		for _, frame := range a.places(function, pkg) {
			if !strings.Contains(function, c.name+"::{{closure}}") {
				t.Frames = addPlace(t.Frames, frame)
			}
		}
	}
	if len(t.Frames) == 0 {
		t.Frames = a.places(message)
	}
	t.Place, _ = outermost(t.Frames, func(string) bool { return true })
	if _, note, ok := strings.Cut(trace, "note: panic did not contain"); ok {
		message = "panic did not contain" + note
	}
	if c.outcome == "" {
		message, _, _ = strings.Cut(a.interruption()+"\n"+cargoThread().ReplaceAllString(message, "'"), "error: test failed")
	}
	t.Message = withoutLines(message, cargoNoise())
	if m := cargoSides().FindStringSubmatchIndex(t.Message); m != nil {
		t.Message = string(cargoSides().ExpandString(nil, "$1 (left: $2, right: $3)", t.Message, m)) + t.Message[m[1]:]
	}
}
