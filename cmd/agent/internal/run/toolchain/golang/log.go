package golang

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

var (
	framing       = testrun.Pattern(`^(=== (RUN|PAUSE|CONT|NAME|ATTR) |\s*--- (PASS|FAIL|SKIP): )`)
	loggedPlace   = testrun.Pattern(`(?m)^\s+\S+\.go:\d+: `)
	noise         = testrun.Pattern(`^\s*(Error Trace:|Test: |$)`)
	crashStart    = testrun.Pattern(`^(panic: |fatal error: )`)
	compilerPlace = testrun.Pattern(`(?m)^\s*(?:vet: )?([^\s:]+\.go):\d`)
)

// testLog follows the output of `go test -json`. It keeps text only for tests
// that are running or did not pass.
type testLog struct {
	run      *testrun.Run
	packages map[string]*packageLog
	build    testrun.Capture // the go command's own complaints
	listed   int
}

type packageLog struct {
	running         map[string]*testCase
	ended           []*testCase
	printed         testrun.Capture  // outside any test
	crash           *testrun.Capture // from a panic on
	printedLastLine bool             // "PASS" or "FAIL"
	noTests         bool
	timedOut        bool
	outcome         string
	unbuilt         bool
}

type testCase struct {
	name    string
	outcome testrun.Outcome
	printed testrun.Capture
	paused  bool
}

func newLog(run *testrun.Run) *testLog {
	return &testLog{run: run, packages: map[string]*packageLog{}, build: testrun.Capture{Keep: testrun.MaxOutput}}
}

// Write takes what the go command says about the build.
func (l *testLog) Write(p []byte) (int, error) {
	_, _ = l.run.Output.Write(p)
	return l.build.Write(p)
}

func (l *testLog) line(line []byte) {
	var e struct{ Action, Package, Test, Output string }
	if json.Unmarshal(line, &e) != nil {
		e.Output = string(line) + "\n"
	}
	if e.Package == "" {
		_, _ = l.Write([]byte(e.Output))
		return
	}
	p := l.packages[e.Package]
	if p == nil {
		p = &packageLog{running: map[string]*testCase{}, printed: testrun.Capture{Keep: testrun.MaxMessage}}
		l.packages[e.Package] = p
	}
	c := p.running[e.Test]
	switch e.Action {
	case "output":
		if !framing().MatchString(e.Output) {
			l.run.Output.Add(e.Output)
			p.output(c, e.Output)
		}
	case "run":
		l.listed++
		if l.listed <= testrun.MaxTests {
			p.running[e.Test] = &testCase{name: e.Test, printed: testrun.Capture{Keep: testrun.MaxMessage}}
			p.crash = nil
		}
	case "pause", "cont":
		if c != nil {
			c.paused = e.Action == "pause"
		}
	case "pass", "fail", "skip":
		p.end(c, e.Test, testrun.Outcome(e.Action))
		if c != nil {
			l.run.Ended(c.outcome)
		}
	}
}

func (p *packageLog) end(c *testCase, name string, outcome testrun.Outcome) {
	if name == "" {
		p.outcome = string(outcome)
	} else if c != nil {
		delete(p.running, name)
		c.outcome = outcome
		p.ended = append(p.ended, c)
		if outcome == testrun.Pass {
			c.printed.Forget()
		}
	}
}

func (p *packageLog) output(c *testCase, text string) {
	// The panic is written in pieces, between which a test that prints without end goes on printing.
	p.timedOut = p.timedOut || strings.Contains(text, "test timed out after ")
	if p.crash == nil && crashStart().MatchString(text) {
		p.crash = &testrun.Capture{Keep: 64 << 10}
	}
	isCoverageOnly := strings.HasPrefix(text, "\t") && strings.Contains(text, "\tcoverage: ")
	saysNoTests := isCoverageOnly || strings.Contains(text, "[no test files]")
	isLastLine := text == "PASS\n" || text == "FAIL\n"
	switch {
	case c == nil && isLastLine:
		p.printedLastLine = true
		p.crash = nil
	case c == nil && testrun.HasAnyPrefix(text, "FAIL\t", "ok  \t"):
		p.unbuilt = strings.HasSuffix(text, " failed]\n")
	case c == nil && saysNoTests:
		p.noTests = true
	case p.crash != nil:
		p.crash.Add(text)
	case c != nil:
		c.printed.Add(text)
	default:
		p.printed.Add(text)
	}
}

// conclude hands the findings to the run, and returns the packages that a
// failing test cut short.
func (l *testLog) conclude(cmd command) (aborted []string) {
	run := l.run
	build := l.build.String()
	run.Finished = true
	failedBeforeTests := len(l.packages) == 0 && run.Result.ExitCode != 0
	unbuilt := failedBeforeTests || strings.Contains(build, " [build failed]")
	for _, name := range slices.Sorted(maps.Keys(l.packages)) {
		p := l.packages[name]
		unbuilt = unbuilt || p.unbuilt
		if l.concludePackage(cmd, name, p) {
			aborted = append(aborted, name)
		}
	}
	switch {
	case !unbuilt, run.Result.TimedOut, run.Missing != "":
	case cmd.missing(build) != "":
		run.Missing = cmd.missing(build)
	case strings.Contains(build, "matched no packages"):
		run.Empty = true
	default:
		run.BuildError += cmp.Or(cmd.fromRoot(testrun.WithoutLines(build, heading())), "go test failed to start")
	}
	return aborted
}

// fromRoot rewrites the compiler's paths, which start at the command's folder.
func (cmd command) fromRoot(errors string) string {
	return compilerPlace().ReplaceAllStringFunc(errors, func(place string) string {
		file := compilerPlace().FindStringSubmatch(place)[1]
		if cmd.dir == "." || filepath.IsAbs(file) {
			return place
		}
		return strings.Replace(place, file, path.Join(cmd.dir, filepath.ToSlash(file)), 1)
	})
}

var heading = testrun.Pattern(`^(# |FAIL\b)`)

func (l *testLog) concludePackage(cmd command, name string, p *packageLog) (aborted bool) {
	run := l.run
	crash := ""
	if p.crash != nil {
		crash = p.crash.String()
	}
	if p.timedOut && !p.printedLastLine {
		run.Result.TimedOut = true
	}
	culprits := p.failUnended(crash != "")
	failedParents := map[string]bool{}
	for _, c := range p.ended {
		t := cmd.testOf(run, name, c)
		if slices.Contains(culprits, c) && !failedParents[c.name] {
			cmd.explainCrash(run, &t, crash)
		}
		failedSilently := t.Outcome == testrun.Fail && t.Message == ""
		if failedSilently && failedParents[c.name] {
			t.Message = "a subtest failed"
			t.Echo = true
		}
		for i, r := range c.name {
			if r == '/' && t.Outcome == testrun.Fail {
				failedParents[c.name[:i]] = true
			}
		}
		run.Tests = append(run.Tests, t)
	}
	failed := slices.ContainsFunc(p.ended, func(c *testCase) bool { return c.outcome == testrun.Fail })
	switch {
	case p.unbuilt, p.noTests, p.outcome == "skip":
	case crash != "" && len(culprits) > 0:
		run.Finished = run.Finished && !strings.Contains(crash, "unexpected call to os.Exit(0)")
		return true
	case crash != "":
		var t testrun.Test
		cmd.explainCrash(run, &t, crash)
		run.BuildError += name + ": " + t.Message + "\n"
		run.Culprits = append(run.Culprits, t.Frames...)
	case !p.printedLastLine:
		run.Finished = false
		if len(culprits) == 0 && !run.Result.TimedOut {
			run.Problem += name + " exited before its tests ended\n" + p.printed.String()
		}
	case p.outcome != "pass" && !failed:
		run.Problem += name + " failed outside its tests\n" + p.printed.String()
	}
	return false
}

// failUnended fails the tests that never ended, and returns those that were running
// when the package stopped. A panic is printed after its test has ended.
func (p *packageLog) failUnended(crashed bool) (culprits []*testCase) {
	for _, c := range slices.Backward(p.ended) {
		if !crashed || c.outcome != testrun.Fail {
			break
		}
		if len(culprits) > 0 && !strings.HasPrefix(c.name, culprits[len(culprits)-1].name+"/") {
			break
		}
		culprits = append(culprits, c)
	}
	var unended []*testCase
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(p.running))) {
		if c := p.running[name]; !c.paused {
			c.outcome = testrun.Fail
			unended = append(unended, c)
		}
	}
	p.ended = append(p.ended, unended...)
	if len(unended) > 0 {
		return unended
	}
	return culprits
}

func (cmd command) testOf(run *testrun.Run, pkg string, c *testCase) testrun.Test {
	top, _, _ := strings.Cut(c.name, "/")
	dir := cmd.folder(pkg)
	t := testrun.Test{Name: cmd.testName(pkg, c.name), Short: top, Outcome: c.outcome, Group: cmd.group(pkg), Key: top}
	if c.outcome == testrun.Pass {
		return t
	}
	text := c.printed.String()
	t.Frames = run.Places(text, dir)
	if at := loggedPlace().FindStringIndex(text); at != nil {
		if here := run.Places(text[at[0]:at[1]], dir); len(here) > 0 {
			t.Place = here[0]
		}
		text = text[at[1]:]
	}
	for line := range strings.Lines(testrun.WithoutLines(text, noise())) {
		t.Message += strings.TrimLeft(line, " \t")
	}
	return t
}

// explainCrash puts a panic's first lines, and the stack of the test's goroutine, in t.
func (cmd command) explainCrash(run *testrun.Run, t *testrun.Test, crash string) {
	gist, _, _ := strings.Cut(crash, "\n")
	gist, _, _ = strings.Cut(gist, " [recovered")
	if gist == "" || run.Result.TimedOut {
		gist = run.Interruption()
	}
	t.Message = gist + "\n" + t.Message
	for module, dir := range cmd.modules { // as -trimpath writes them
		crash = strings.ReplaceAll(crash, "\t"+module+"/", "\t"+dir+"/")
	}
	var stack []testrun.Place
	for goroutine := range strings.SplitSeq(crash, "\n\ngoroutine ") {
		frames := run.Places(goroutine)
		runsTest := strings.Contains(goroutine, "."+t.Key+"(") || strings.Contains(goroutine, "."+t.Key+".func")
		waitsForSubtest := strings.Contains(goroutine, "testing.(*T).Run(")
		isInnermost := runsTest && !waitsForSubtest
		hangs := run.Result.TimedOut && isInnermost
		if stack == nil || hangs {
			stack = frames
		}
	}
	if len(stack) > 0 {
		t.Frames = stack
	}
	if at, ok := testrun.Outermost(stack, func(file string) bool { return strings.HasSuffix(file, "_test.go") }); ok {
		t.Place = at
	}
}
