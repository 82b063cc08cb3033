package cargo

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

var (
	// As in "Running unittests src/lib.rs (target/debug/deps/calc-HASH)" and "Doc-tests calc".
	// The groups are the source, the binary's name, and the crate of the doc tests.
	binaryLine = testrun.Pattern(`(?:^ |  ) +(?:Running (?:unittests )?(\S+) \(.*?([^/\\]+)-[0-9a-f]{16}(?:\.exe)?\)|Doc-tests (\S+))$`)
	countLine  = testrun.Pattern(`^running (\d+) tests?$`)
	// As in "test a::b ... ok". The groups are the name and what follows the dots.
	testLine    = testrun.Pattern(`^test (.+?)(?: - (?:should panic|compile fail|compile))? \.\.\. (.*)$`)
	sectionLine = testrun.Pattern(`^---- (.+) stdout ----$`)
	summaryLine = testrun.Pattern(`^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored;`)
	// As in "src/lib.rs - add (line 3)". The groups are the file, the item and the line.
	docTestName = testrun.Pattern(`^(\S+) - (.*?) ?\(line (\d+)\)$`)
	// As in "thread 'a' panicked at src/lib.rs:3:5:". The group is the place.
	panicLine      = testrun.Pattern(`(?m)^thread '.*'(?: \(\d+\))? panicked at (.*):\n`)
	threadNumber   = testrun.Pattern(`' \(\d+\)`)
	assertionSides = testrun.Pattern(`^(assertion .*)\n +left: (.*)\n +right: (.*)`)
	chatter        = testrun.Pattern(`^ +(Compiling|Finished|Blocking|Locking|Adding) `)
	noise          = testrun.Pattern(`^(note: (run with|Some details)|error: could not compile|For more information|Some errors have|warning: build failed|running 1 test$|error: command .* exited|$)`)
)

// testLog follows the output of `cargo test`, as stable Rust has no other
// channel. Results count only between a binary's "running" line and its list of
// failures, where captured output is shown, and must add up to its own totals.
type testLog struct {
	run       *testrun.Run
	build     testrun.Capture // the compiler's errors
	inWarning bool
	target    binary
	started   bool // a test binary has started
	left      int  // results still to come from this binary
	open      bool // this binary has not printed its totals
	short     bool // some binary stopped early
	cases     []*testCase
	first     int       // this binary's first case
	current   *testCase // running, or having its output shown
}

type binary struct{ source, crate string }

type testCase struct {
	binary
	name    string
	outcome testrun.Outcome // "" while it runs
	printed testrun.Capture
}

func (l *testLog) line(raw []byte) {
	line := testrun.Plain(string(raw))
	if chatter().MatchString(line) {
		return
	}
	l.run.Output.Add(line + "\n")
	// A binary that exits in mid-line leaves the next one's heading stuck to that line.
	const longestHeading = 1000
	m := binaryLine().FindStringSubmatch(line[max(0, len(line)-longestHeading):])
	inCapturedOutput := l.current != nil && l.left == 0
	if m == nil || inCapturedOutput {
		l.body(line)
		return
	}
	if before := strings.TrimSuffix(line, m[0]); before != "" {
		l.body(before + " ")
	}
	l.short = l.short || l.open
	source := strings.ReplaceAll(m[1], `\`, "/")
	crate := m[2] + m[3] // one is empty
	l.target = binary{source, crate}
	l.started = true
	l.open = false
	l.left = 0
	l.current = nil
}

func (l *testLog) body(line string) {
	switch {
	case !l.started:
		warningGoesOn := l.inWarning && !strings.HasPrefix(line, "error")
		l.inWarning = strings.HasPrefix(line, "warning") || warningGoesOn
		if !l.inWarning {
			l.build.Add(line + "\n")
		}
	case !l.open:
		if m := countLine().FindStringSubmatch(line); m != nil {
			l.left, _ = strconv.Atoi(m[1])
			l.open = true
			l.first = len(l.cases)
		}
	case l.left > 0:
		l.result(line)
	default:
		l.detail(line)
	}
}

// result reads "test NAME ... ok". A child process's output can come before the last word.
func (l *testLog) result(line string) {
	if l.current != nil && followsResult(line) {
		// The child's output had no line end, so the last word is stuck to it.
		l.current.outcome = outcomeOf(strings.TrimSpace(l.current.printed.String()), strings.HasSuffix)
		if l.current.outcome != "" {
			l.run.Ended(l.current.outcome)
			l.left--
			l.current = nil
			if l.left == 0 {
				l.detail(line)
				return
			}
		}
	}
	mayStartTest := l.current == nil && len(l.cases) < testrun.MaxTests
	if m := testLine().FindStringSubmatch(line); m != nil && mayStartTest {
		l.current = &testCase{binary: l.target, name: m[1], printed: testrun.Capture{Keep: 4 * testrun.MaxMessage}}
		l.cases = append(l.cases, l.current)
		line = m[2]
	}
	if l.current == nil {
		return
	}
	word, _, _ := strings.Cut(line, ", ")
	l.current.outcome = outcomeOf(word, strings.EqualFold)
	if l.current.outcome == "" {
		l.current.printed.Add(line + "\n")
		return
	}
	l.run.Ended(l.current.outcome)
	l.left = l.left - 1
	l.current = nil
}

// followsResult reports whether a line can come only after a test's result.
func followsResult(line string) bool {
	endsResults := line == "failures:" || summaryLine().MatchString(line)
	return endsResults || testLine().MatchString(line)
}

func outcomeOf(text string, match func(text, word string) bool) testrun.Outcome {
	for word, outcome := range map[string]testrun.Outcome{"ok": testrun.Pass, "FAILED": testrun.Fail, "ignored": testrun.Skip} {
		if match(text, word) {
			return outcome
		}
	}
	return ""
}

// detail reads what follows the results: each failure's output, then the totals.
func (l *testLog) detail(line string) {
	if m := sectionLine().FindStringSubmatch(line); m != nil {
		l.current = nil
		if i := slices.IndexFunc(l.cases[l.first:], func(c *testCase) bool { return c.name == m[1] && c.outcome == testrun.Fail }); i >= 0 {
			l.current = l.cases[l.first+i]
		}
	} else if line == "failures:" {
		l.current = nil
	} else if l.current != nil {
		l.current.printed.Add(line + "\n")
	} else if m := summaryLine().FindStringSubmatch(line); m != nil {
		count := map[testrun.Outcome]int{}
		for _, c := range l.cases[l.first:] {
			count[c.outcome]++
		}
		l.open = !slices.Equal(m[1:], []string{strconv.Itoa(count[testrun.Pass]), strconv.Itoa(count[testrun.Fail]), strconv.Itoa(count[testrun.Skip])})
	}
}

func (l *testLog) conclude() {
	run := l.run
	build := l.build.String()
	run.Finished = !l.short && !l.open
	switch {
	case l.started, run.Result.ExitCode == 0, run.Result.TimedOut:
	case missing(build) != "":
		run.Missing = missing(build)
	default:
		run.BuildError = cmp.Or(testrun.WithoutLines(build, noise()), "cargo test failed to start")
	}
	var docs []testrun.Test
	for _, c := range l.cases {
		if t := c.test(run); t.Group == "doc" {
			docs = append(docs, t)
		} else {
			run.Tests = append(run.Tests, t)
		}
	}
	// Rustdoc sorts by name, in which line 10 comes before line 9.
	slices.SortStableFunc(docs, func(a, b testrun.Test) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Place.Line, b.Place.Line))
	})
	run.Tests = append(run.Tests, docs...)
}

func (c *testCase) test(run *testrun.Run) testrun.Test {
	t := testrun.Test{Name: c.crate + "::" + c.name, Short: c.name[strings.LastIndex(c.name, ":")+1:], Outcome: cmp.Or(c.outcome, testrun.Fail), Key: c.name}
	if path.Base(c.source) != "lib.rs" && strings.HasPrefix(c.source, "src/") {
		t.Name = c.crate + " (bin)::" + c.name
	}
	if t.Outcome == testrun.Fail {
		c.explain(run, &t)
	}
	// A patch moves a doc test's line, so the name leaves it out.
	if m := docTestName().FindStringSubmatch(c.name); m != nil {
		line, _ := strconv.Atoi(m[3])
		t.Name = strings.TrimSpace("doc test " + m[1] + " " + m[2])
		t.Short = m[2][strings.LastIndex(m[2], ":")+1:]
		t.Group = "doc"
		if file := run.File(m[1]); file != "" {
			t.Place = testrun.Place{Path: file, Line: line}
		}
	}
	return t
}

func (c *testCase) explain(run *testrun.Run, t *testrun.Test) {
	text := c.printed.String()
	message, trace, _ := strings.Cut(text, "stack backtrace:\n")
	if at := panicLine().FindStringSubmatchIndex(message); at != nil {
		t.Frames = run.Places(message[at[2]:at[3]])
		message = message[at[1]:]
	}
	// A backtrace is relative to its package, which in a workspace is not the root.
	pkg := "."
	if len(t.Frames) > 0 {
		if parts := strings.FieldsFunc(t.Frames[0].Path, func(r rune) bool { return r == '/' }); len(parts) > 2 {
			pkg = path.Join(parts[:max(slices.Index(parts, "src"), slices.Index(parts, "tests"), 0)]...)
		}
	}
	for function := range strings.SplitSeq(trace, ": ") {
		for _, frame := range run.Places(function, pkg) {
			if !strings.Contains(function, c.name+"::{{closure}}") {
				t.Frames = testrun.AddPlace(t.Frames, frame)
			}
		}
	}
	if len(t.Frames) == 0 {
		t.Frames = run.Places(message)
	}
	t.Place, _ = testrun.Outermost(t.Frames, func(string) bool { return true })
	if _, note, ok := strings.Cut(trace, "note: panic did not contain"); ok {
		message = "panic did not contain" + note
	}
	if c.outcome == "" {
		message, _, _ = strings.Cut(run.Interruption()+"\n"+threadNumber().ReplaceAllString(message, "'"), "error: test failed")
	}
	t.Message = testrun.WithoutLines(message, noise())
	if m := assertionSides().FindStringSubmatchIndex(t.Message); m != nil {
		t.Compared = []string{t.Message[m[4]:m[5]], t.Message[m[6]:m[7]]}
		t.Message = string(assertionSides().ExpandString(nil, "$1 (left: $2, right: $3)", t.Message, m)) + t.Message[m[1]:]
	}
}
