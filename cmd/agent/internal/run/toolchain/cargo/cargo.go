// Package cargo is Rust's toolchain: `cargo test`, its output and its target folder.
package cargo

import (
	"context"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/worker"
)

// Toolchain returns what is known of Cargo.
func Toolchain() testrun.Toolchain {
	return testrun.Toolchain{
		Detect:       detect,
		Recognise:    recognise,
		ParseCommand: parseCommand,
		Checks:       checks,
		Versions:     versions,
		Installed:    installed,
		Programs: map[string]testrun.Program{
			"cargo": {Install: "Rust with rustup", Guarded: append(guarded(), "**/{.,}{clippy,rustfmt}.toml")},
		},
		Needs:   needs,
		Helpers: map[string]sandbox.Helper{workerHelper: serveWorker, traceHelper: runTracePlan},
	}
}

func guarded() []string {
	return []string{"**/{Cargo.toml,rust-toolchain,rust-toolchain.toml}", "**/.cargo/config{,.toml}"}
}

func detect(p testrun.Project) *testrun.Runner {
	if !p.Has(manifest) {
		return nil
	}
	argv := []string{"cargo", "test"}
	if p.TOML(manifest).Has("workspace") {
		argv = append(argv, "--workspace")
	}
	return recognise(p, argv)
}

func recognise(p testrun.Project, argv []string) *testrun.Runner {
	if r := recogniseNextest(p, argv); r != nil {
		return r
	}
	at := slices.Index(argv, "test")
	followsToolchain := at == 2 && strings.HasPrefix(argv[1], "+") // as in "cargo +nightly test"
	isTestCommand := at == 1 || followsToolchain
	if testrun.ProgramName(argv[0]) != "cargo" || !isTestCommand {
		return nil
	}
	// These change the format of the output, or let the tests' own into it.
	args := slices.DeleteFunc(slices.Clone(argv[at+1:]), func(arg string) bool {
		return slices.Contains([]string{"-q", "--quiet", "-v", "--verbose", "--nocapture", "--no-capture", "--offline", "--no-fail-fast"}, arg)
	})
	head := slices.Concat(argv[:at+1], []string{"--offline", "--no-fail-fast"})
	return &testrun.Runner{
		Name: "cargo test", Command: argv, Program: argv[0],
		Guarded:     guarded(),
		Start:       func(ctx context.Context, run *testrun.Run) error { return start(ctx, run, head, args) },
		Trace:       func(ctx context.Context, run *testrun.Run) error { return trace(ctx, p, run, head, args) },
		TraceBuilds: true,
		Worker:      func(tests []testrun.Test) *worker.Plan { return planWorker(head, args, tests) },
		HoldsTests:  func(file string) bool { return strings.HasSuffix(file, ".rs") },
		Select:      selectTests,
	}
}

func environment(run *testrun.Run) []string {
	env := []string{"RUST_BACKTRACE=1", "CARGO_TERM_COLOR=never", "CARGO_TERM_QUIET=false", "CARGO_TERM_VERBOSE=false"}
	if len(run.Only) > 0 && !run.FindHangs {
		env[0] = "RUST_BACKTRACE=0" // a stack takes time to print
	}
	if run.Update != nil {
		env = append(env, "INSTA_UPDATE=always", "UPDATE_EXPECT=1", "UPDATE_GOLDENFILES=1", "SNAPSHOTS=overwrite")
	}
	return env
}

// takesEveryTest reports whether a command has no filter of the user's own, which more filters would widen.
func takesEveryTest(args []string) bool {
	return !slices.ContainsFunc(args, func(arg string) bool { return arg != "--workspace" })
}

func start(ctx context.Context, run *testrun.Run, head, args []string) error {
	// On one thread, a test's name is printed before it runs, and so names one that hangs.
	env := append(environment(run), "RUST_TEST_THREADS=1")
	canPick := takesEveryTest(args) && !slices.Contains(testrun.Groups(run.Only), "doc") // a doc test has no usable name
	if len(run.Only) > 0 && canPick {
		args = slices.Concat(args, []string{"--tests", "--"}, filters(run.Only))
	}
	log := testLog{run: run, build: testrun.Capture{Keep: testrun.MaxOutput}}
	lines := &testrun.LineWriter{Each: log.line}
	if err := run.Exec(ctx, sandbox.Job{Argv: slices.Concat(head, args), Env: env, Stdout: lines}); err != nil {
		return err
	}
	lines.Flush()
	log.conclude()
	return nil
}

// testFunction matches #[test] or its like, any further attributes and comments, and the
// function that follows. The group is the function's name.
var testFunction = testrun.Pattern(`#\[(?:[\w:]*::)?(?:test|rstest|test_case)\b[^\n]*?\]\s*(?:#\[[^\n]*\]\s*|//[^\n]*\s*)*(?:pub\s+)?(?:async\s+)?fn\s+(\w+)`)

// selectTests knows a test by its function alone, since the path of its module
// is declared elsewhere.
func selectTests(_, text string, name testrun.Name) (tests []testrun.Test) {
	var functions []string
	for _, m := range testFunction().FindAllStringSubmatch(text, -1) {
		functions = append(functions, m[1])
	}
	for _, function := range name.Among(functions) {
		tests = append(tests, testrun.Test{Key: function})
	}
	return tests
}

// filters returns the arguments that pick the tests. Those that a run has named
// are picked exactly.
func filters(tests []testrun.Test) []string {
	if slices.ContainsFunc(tests, func(t testrun.Test) bool { return t.Name == "" }) {
		return testrun.Keys(tests)
	}
	return append([]string{"--exact"}, testrun.Keys(tests)...)
}
