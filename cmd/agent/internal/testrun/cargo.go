package testrun

import (
	"context"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/sandbox"
)

func cargoGuards() []string {
	return []string{"**/{Cargo.toml,rust-toolchain,rust-toolchain.toml}", "**/.cargo/config{,.toml}"}
}

func detectCargo(p project) *runner {
	if !p.has("Cargo.toml") {
		return nil
	}
	argv := []string{"cargo", "test"}
	if strings.Contains(p.text("Cargo.toml"), "[workspace]") {
		argv = append(argv, "--workspace")
	}
	return cargoFrom(p, argv)
}

func cargoFrom(_ project, argv []string) *runner {
	at := slices.Index(argv, "test")
	if programName(argv[0]) != "cargo" || at != 1 && (at != 2 || !strings.HasPrefix(argv[1], "+")) {
		return nil
	}
	// These change the format of the output, or let the tests' own into it.
	args := slices.DeleteFunc(slices.Clone(argv[at+1:]), func(arg string) bool {
		return slices.Contains([]string{"-q", "--quiet", "-v", "--verbose", "--nocapture", "--no-capture", "--offline", "--no-fail-fast"}, arg)
	})
	start := slices.Concat(argv[:at+1], []string{"--offline", "--no-fail-fast"})
	return &runner{
		name: "cargo test", command: argv, program: argv[0],
		guarded: cargoGuards(),
		run:     func(ctx context.Context, a *attempt) error { return runCargo(ctx, a, start, args) },
	}
}

func runCargo(ctx context.Context, a *attempt, start, args []string) error {
	// On one thread, a test's name is printed before it runs, and so names one that hangs.
	env := []string{"RUST_TEST_THREADS=1", "RUST_BACKTRACE=1", "CARGO_TERM_COLOR=never", "CARGO_TERM_QUIET=false", "CARGO_TERM_VERBOSE=false"}
	if len(a.Only) > 0 {
		env[1] = "RUST_BACKTRACE=0"
		// More filters would widen the user's own, and a doc test has no usable name.
		plainRun := !slices.ContainsFunc(args, func(arg string) bool { return arg != "--workspace" })
		if plainRun && !slices.Contains(distinct(a.Only, groupOf), "doc") {
			args = slices.Concat(args, []string{"--tests", "--", "--exact"}, distinct(a.Only, keyOf))
		}
	}
	log := cargoLog{a: a, build: capture{keep: maxOutput}}
	lines := &lineWriter{each: log.line}
	if err := a.exec(ctx, sandbox.Job{Argv: slices.Concat(start, args), Env: env, Stdout: lines}); err != nil {
		return err
	}
	lines.flush()
	log.conclude()
	return nil
}
