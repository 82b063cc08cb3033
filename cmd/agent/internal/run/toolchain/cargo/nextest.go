package cargo

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/worker"
)

// recogniseNextest returns the runner of `cargo nextest run`, which gives each test a process of its own.
func recogniseNextest(p testrun.Project, argv []string) *testrun.Runner {
	at := slices.Index(argv, "nextest") + 1
	isRun := at > 1 && at < len(argv) && slices.Contains([]string{"run", "r"}, argv[at])
	if !isRun || !strings.HasPrefix(testrun.ProgramName(argv[0]), "cargo") {
		return nil
	}
	args := withoutDisplayOptions(argv[at+1:])
	head := slices.Concat(argv[:at+1], strings.Fields("--offline --no-fail-fast --status-level all --final-status-level none --failure-output immediate --success-output never"))
	r := &testrun.Runner{
		Name: "cargo nextest", Command: argv, Program: argv[0],
		Guarded:    append(guarded(), "**/.config/nextest.toml"),
		Start:      func(ctx context.Context, run *testrun.Run) error { return startNextest(ctx, run, head, args) },
		HoldsTests: func(file string) bool { return strings.HasSuffix(file, ".rs") },
		Select:     selectTests,
	}
	// Tracing and screening give no verdict, so cargo's own runner may do those.
	if takesEveryTest(args) {
		plain := []string{"cargo", "test", "--offline", "--no-fail-fast"}
		r.Trace = func(ctx context.Context, run *testrun.Run) error { return trace(ctx, p, run, plain, args) }
		r.TraceBuilds = true
		r.Worker = func(tests []testrun.Test) *worker.Plan { return planWorker(plain, args, tests) }
	}
	return r
}

func withoutDisplayOptions(args []string) (kept []string) {
	valued := strings.Fields("--status-level --final-status-level --failure-output --success-output --max-fail --color --message-format")
	lone := strings.Fields("--offline --fail-fast --ff --no-fail-fast --nff --no-capture --nocapture")
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(args[i], "=")
		switch {
		case slices.Contains(valued, name) && !hasValue:
			i++
		case !slices.Contains(valued, name) && !slices.Contains(lone, name):
			kept = append(kept, args[i])
		}
	}
	return kept
}

func startNextest(ctx context.Context, run *testrun.Run, head, args []string) error {
	if len(run.Only) > 0 && takesEveryTest(args) {
		args = slices.Concat(args, []string{"--"}, filters(run.Only))
	}
	log := nextestLog{run: run, build: testrun.Capture{Keep: testrun.MaxOutput}, byName: map[string]*testCase{}}
	lines := &testrun.LineWriter{Each: log.line}
	if err := run.Exec(ctx, sandbox.Job{Argv: slices.Concat(head, args), Env: environment(run), Stdout: lines}); err != nil {
		return err
	}
	lines.Flush()
	log.conclude()
	return nil
}

// As in "   PASS [ 0.01s] (2/4) calc::api adds". The groups are the status, the binary and the name.
var statusLine = testrun.Pattern(`^ *(?:TRY \d+ )?([A-Z][A-Z +-]*) \[[^\]]*\] (?:\([^)]*\) )?(\S+) (\S+)$`)

// statusWidth is the column in which a status ends. A test's own output is indented, and so does not line up.
const statusWidth = 12

type nextestLog struct {
	run      *testrun.Run
	build    testrun.Capture
	started  bool
	cases    []*testCase
	byName   map[string]*testCase
	current  *testCase // whose output is being shown
	inTotals bool      // that has come to the summary of its own process
}

func (l *nextestLog) line(raw []byte) {
	line := testrun.Plain(string(raw))
	if chatter().MatchString(line) {
		return
	}
	l.run.Output.Add(line + "\n")
	m := statusLine().FindStringSubmatch(line)
	switch {
	case strings.HasPrefix(line, "    Starting "):
		l.started = true
	case !l.started:
		l.build.Add(line + "\n")
	case strings.HasPrefix(line, "     Summary ["):
		l.run.Finished = !strings.Contains(line, "/") // as in "2/4 tests run"
		l.current = nil
	case m != nil && strings.Index(line, " [") == statusWidth:
		l.status(m[1], m[2], m[3])
	case strings.HasPrefix(line, "──"):
		l.current = nil
	case l.current == nil:
	case strings.HasPrefix(line, "    test "+l.current.name+" ... "):
		l.inTotals = true
	case !strings.HasPrefix(line, "    ") && line != "": // the heading of another stream
		l.inTotals = false
	case !l.inTotals:
		l.current.printed.Add(strings.TrimPrefix(line, "    ") + "\n")
	}
}

// status takes a test's latest outcome, since one that fails may be tried again.
func (l *nextestLog) status(status, binaryID, name string) {
	l.current = nil
	l.inTotals = false
	isLeftOut := status == "SKIP" && len(l.run.Only) > 0
	if isLeftOut || slices.Contains([]string{"START", "SLOW", "RETRY", "DELAY", "TERMINATING", "SETUP", "SETUP PASS"}, status) {
		return
	}
	c := l.byName[binaryID+" "+name]
	if c == nil {
		c = &testCase{binary: binaryOf(binaryID), name: name}
		l.byName[binaryID+" "+name] = c
		l.cases = append(l.cases, c)
	}
	c.outcome = cmp.Or(map[string]testrun.Outcome{"PASS": testrun.Pass, "LEAK": testrun.Pass, "SKIP": testrun.Skip}[status], testrun.Fail)
	c.printed = testrun.Capture{Keep: 4 * testrun.MaxMessage}
	l.run.Ended(c.outcome)
	if c.outcome == testrun.Fail {
		l.current = c
	}
}

// binaryOf reads "calc", "calc::api" or "calc::bin/tool", so that a test has the name that cargo's own runner gives it.
func binaryOf(id string) binary {
	pkg, target, _ := strings.Cut(id, "::")
	name, isProgram := strings.CutPrefix(cmp.Or(target, pkg), "bin/")
	b := binary{crate: strings.ReplaceAll(name, "-", "_")}
	if isProgram {
		b.source = "src/main.rs"
	}
	return b
}

func (l *nextestLog) conclude() {
	run := l.run
	build := l.build.String()
	switch {
	case l.started, run.Result.TimedOut:
	case strings.Contains(build, "no such command: `nextest`"):
		run.Missing = "cargo-nextest is not installed; run: cargo install cargo-nextest --locked"
	case missing(build) != "":
		run.Missing = missing(build)
	default:
		run.BuildError = cmp.Or(testrun.WithoutLines(build, noise()), "cargo nextest failed to start")
	}
	run.Empty = run.Finished && len(l.cases) == 0
	// The tests run side by side, so they end in any order.
	for _, c := range l.cases {
		run.Tests = append(run.Tests, c.test(run))
	}
	slices.SortFunc(run.Tests, func(a, b testrun.Test) int { return strings.Compare(a.Name, b.Name) })
}
