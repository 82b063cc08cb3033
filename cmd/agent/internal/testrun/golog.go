package testrun

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

var (
	goFraming = pattern(`^(=== (RUN|PAUSE|CONT|NAME|ATTR) |\s*--- (PASS|FAIL|SKIP): )`)
	goLogged  = pattern(`(?m)^\s+\S+\.go:\d+: `)
	goNoise   = pattern(`^\s*(Error Trace:|Test: |$)`)
	goCrash   = pattern(`^(panic: |fatal error: )`)
	goOffline = pattern(`(?m)^go: (downloading |\S+@\S+: .*(GOPROXY=off|read-only))|toolchain not available`)
)

// goLog follows the output of `go test -json`. It keeps text only for tests
// that are running or did not pass.
type goLog struct {
	a        *attempt
	packages map[string]*goPackage
	build    capture // the go command's own complaints
	listed   int
}

type goPackage struct {
	running map[string]*goCase
	ended   []*goCase
	printed capture  // outside any test
	crash   *capture // from a panic on
	summed  bool     // the test binary printed its last line
	noTests bool
	overdue bool
	outcome string
	unbuilt bool
}

type goCase struct {
	name    string
	outcome Outcome
	printed capture
	paused  bool
}

func newGoLog(a *attempt) *goLog {
	return &goLog{a: a, packages: map[string]*goPackage{}, build: capture{keep: maxOutput}}
}

// Write takes what the go command says about the build.
func (l *goLog) Write(p []byte) (int, error) {
	_, _ = l.a.output.Write(p)
	return l.build.Write(p)
}

func (l *goLog) line(line []byte) {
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
		p = &goPackage{running: map[string]*goCase{}, printed: capture{keep: maxMessage}}
		l.packages[e.Package] = p
	}
	c := p.running[e.Test]
	switch e.Action {
	case "output":
		if !goFraming().MatchString(e.Output) {
			l.a.output.add(e.Output)
			p.output(c, e.Output)
		}
	case "run":
		if l.listed++; l.listed <= maxTests {
			p.running[e.Test], p.crash = &goCase{name: e.Test, printed: capture{keep: maxMessage}}, nil
		}
	case "pause", "cont":
		if c != nil {
			c.paused = e.Action == "pause"
		}
	case "pass", "fail", "skip":
		p.end(c, e.Test, Outcome(e.Action))
	}
}

func (p *goPackage) end(c *goCase, name string, outcome Outcome) {
	if name == "" {
		p.outcome = string(outcome)
	} else if c != nil {
		delete(p.running, name)
		c.outcome, p.ended = outcome, append(p.ended, c)
		if outcome == Pass {
			c.printed.head, c.printed.tail, c.printed.cut = nil, nil, false
		}
	}
}

func (p *goPackage) output(c *goCase, text string) {
	// The panic is written in pieces, between which a test that prints without end goes on printing.
	p.overdue = p.overdue || strings.Contains(text, "test timed out after ")
	if p.crash == nil && goCrash().MatchString(text) {
		p.crash = &capture{keep: 64 << 10}
	}
	switch {
	case c == nil && (text == "PASS\n" || text == "FAIL\n"):
		p.summed, p.crash = true, nil
	case c == nil && (strings.HasPrefix(text, "FAIL\t") || strings.HasPrefix(text, "ok  \t")):
		p.unbuilt = strings.HasSuffix(text, " failed]\n")
	case c == nil && (strings.Contains(text, "[no test files]") || strings.HasPrefix(text, "\t") && strings.Contains(text, "\tcoverage: ")):
		p.noTests = true
	case p.crash != nil:
		p.crash.add(text)
	case c != nil:
		c.printed.add(text)
	default:
		p.printed.add(text)
	}
}

// conclude hands the findings to the attempt, and returns the packages that a
// failing test cut short.
func (l *goLog) conclude(g goTest) (aborted []string) {
	a, build := l.a, l.build.String()
	a.finished = true
	unbuilt := len(l.packages) == 0 && a.result.ExitCode != 0 || strings.Contains(build, " [build failed]")
	for _, name := range slices.Sorted(maps.Keys(l.packages)) {
		p := l.packages[name]
		unbuilt = unbuilt || p.unbuilt
		if l.concludePackage(g, name, p) {
			aborted = append(aborted, name)
		}
	}
	switch {
	case !unbuilt || a.result.TimedOut:
	case goOffline().MatchString(build):
		a.missing = "a Go module or toolchain is not downloaded; run: go mod download"
	case strings.Contains(build, "matched no packages"):
		a.empty = true
	default:
		a.broken = cmp.Or(withoutLines(build, goHeading()), "go test failed to start")
	}
	return aborted
}

var goHeading = pattern(`^(# |FAIL\b)`)

func (l *goLog) concludePackage(g goTest, name string, p *goPackage) (aborted bool) {
	a, crash := l.a, ""
	if p.crash != nil {
		crash = p.crash.String()
	}
	if p.overdue && !p.summed {
		a.result.TimedOut = true
	}
	culprits := p.blame(crash != "")
	failedParents := map[string]bool{}
	for _, c := range p.ended {
		t := g.testOf(a, name, c)
		if slices.Contains(culprits, c) && !failedParents[c.name] {
			g.explainCrash(a, &t, crash)
		}
		if t.Outcome == Fail && t.Message == "" && failedParents[c.name] {
			t.Message, t.echo = "a subtest failed", true
		}
		for i, r := range c.name {
			if r == '/' && t.Outcome == Fail {
				failedParents[c.name[:i]] = true
			}
		}
		a.tests = append(a.tests, t)
	}
	failed := slices.ContainsFunc(p.ended, func(c *goCase) bool { return c.outcome == Fail })
	switch {
	case p.unbuilt || p.noTests || p.outcome == "skip":
	case crash != "" && len(culprits) > 0:
		a.finished = a.finished && !strings.Contains(crash, "unexpected call to os.Exit(0)")
		return true
	case crash != "":
		var t Test
		g.explainCrash(a, &t, crash)
		a.broken += name + ": " + t.Message + "\n"
		a.culprits = append(a.culprits, t.Frames...)
	case !p.summed:
		a.finished = false
		if len(culprits) == 0 && !a.result.TimedOut {
			a.problem += name + " exited before its tests ended\n" + p.printed.String()
		}
	case p.outcome != "pass" && !failed:
		a.problem += name + " failed outside its tests\n" + p.printed.String()
	}
	return false
}

// blame fails the tests that never ended, and returns those that were running
// when the package stopped. A panic is printed after its test has ended.
func (p *goPackage) blame(crashed bool) (culprits []*goCase) {
	for _, c := range slices.Backward(p.ended) {
		if !crashed || c.outcome != Fail || len(culprits) > 0 && !strings.HasPrefix(c.name, culprits[len(culprits)-1].name+"/") {
			break
		}
		culprits = append(culprits, c)
	}
	var unended []*goCase
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(p.running))) {
		if c := p.running[name]; !c.paused {
			c.outcome, unended = Fail, append(unended, c)
		}
	}
	if p.ended = append(p.ended, unended...); len(unended) > 0 {
		return unended
	}
	return culprits
}

func (g goTest) testOf(a *attempt, pkg string, c *goCase) Test {
	top, _, _ := strings.Cut(c.name, "/")
	dir := g.folder(pkg)
	t := Test{Name: c.name, Short: top, Outcome: c.outcome, group: pkg, key: top}
	if dir != "." {
		t.Name = dir + "." + c.name
	}
	if c.outcome == Pass {
		return t
	}
	text := c.printed.String()
	t.Frames = a.places(text, dir)
	if at := goLogged().FindStringIndex(text); at != nil {
		if here := a.places(text[at[0]:at[1]], dir); len(here) > 0 {
			t.Place = here[0]
		}
		text = text[at[1]:]
	}
	for line := range strings.Lines(withoutLines(text, goNoise())) {
		t.Message += strings.TrimLeft(line, " \t")
	}
	return t
}

// explainCrash puts a panic's first lines, and the stack of the test's goroutine, in t.
func (g goTest) explainCrash(a *attempt, t *Test, crash string) {
	gist, _, _ := strings.Cut(crash, "\n")
	gist, _, _ = strings.Cut(gist, " [recovered")
	if gist == "" || a.result.TimedOut {
		gist = a.interruption()
	}
	t.Message = gist + "\n" + t.Message
	for module, dir := range g.modules { // as -trimpath writes them
		crash = strings.ReplaceAll(crash, "\t"+module+"/", "\t"+dir+"/")
	}
	var stack []Place
	for goroutine := range strings.SplitSeq(crash, "\n\ngoroutine ") {
		frames := a.places(goroutine)
		if ours := strings.Contains(goroutine, "."+t.key+"(") || strings.Contains(goroutine, "."+t.key+".func"); stack == nil || a.result.TimedOut && ours && !strings.Contains(goroutine, "testing.(*T).Run(") {
			stack = frames
		}
	}
	if len(stack) > 0 {
		t.Frames = stack
	}
	if at, ok := outermost(stack, func(file string) bool { return strings.HasSuffix(file, "_test.go") }); ok {
		t.Place = at
	}
}
