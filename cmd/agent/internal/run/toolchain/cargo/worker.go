package cargo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/toolchain/schemata"
	"countersign/cmd/agent/internal/run/worker"
)

const (
	workerHelper = "--countersign-cargo-worker"
	testsName    = "tests.txt"
)

// preamble stands inside a function, where any module and any crate can have it. The
// lints that it allows come last of all, and would cost one more build.
const preamble = `#![allow(unconditional_panic, arithmetic_overflow)]
fn countersign_edit() -> u32 {
    extern crate std;
    static EDIT: std::sync::OnceLock<u32> = std::sync::OnceLock::new();
    *EDIT.get_or_init(|| std::env::var("` + schemata.Variable + `").map_or(0, |text| text.parse().unwrap_or(0)))
}
`

var (
	panicPlace = testrun.Pattern(`(?m)^thread .* panicked at .*\.rs:(\d+):\d+:?\n`)
	// plainReturn matches a return statement that fits on one line, and has no closure, block or string before its end.
	plainReturn = testrun.Pattern(`(?m)^([^|"/\n]*\breturn) ([^;{}|"/\n]+);`)
)

// planWorker leaves out doc tests, each of which is a program of its own.
func planWorker(head, args []string, tests []testrun.Test) *worker.Plan {
	tests = slices.DeleteFunc(slices.Clone(tests), func(t testrun.Test) bool { return t.Group == "doc" })
	if len(tests) == 0 {
		return nil
	}
	plan := schemata.Plan()
	plan.LeavesOut = []string{"doc"}
	plan.Job = sandbox.Job{
		Argv: slices.Concat([]string{sandbox.Self, workerHelper, sandbox.Scratch}, head, buildArgs(args)), Uses: head[0],
		Env: []string{"RUST_BACKTRACE=0"}, Helpers: map[string][]byte{testsName: []byte(strings.Join(testrun.Keys(tests), "\n"))},
	}
	return plan
}

func serveWorker(args []string) error {
	if len(args) < 3 {
		return errors.New("the worker helper takes the scratch folder and a cargo command")
	}
	keys, err := os.ReadFile(filepath.Join(args[0], testsName))
	if err != nil {
		return err
	}
	b := newTestBuild(args[1:], strings.Split(string(keys), "\n"))
	return schemata.Serve(os.Stdin, os.Stdout, &schemata.Compiler{
		Extension: ".rs", Declares: spec.Phrases{"let "}, Preamble: preamble, Switch: writeSwitch,
		Infers: true, Expose: typeReturns,
		Build: b.build, Read: readFailure,
		Command: func(ctx context.Context, test worker.Test) *exec.Cmd { return b.commandFor(ctx, test.Key) },
	})
}

// writeSwitch has the unedited code first, so that it settles the types.
func writeSwitch(edits []int) (opening string, branches []string, ending string) {
	var numbers []string
	for _, edit := range edits {
		numbers = append(numbers, strconv.Itoa(edit))
		branches = append(branches, fmt.Sprintf("} %d => {", edit))
	}
	branches[len(edits)-1] = "} _ => {"
	return "match match countersign_edit() { edit @ (" + strings.Join(numbers, " | ") + ") => edit, _ => 0 } { 0 => {", branches, "} }"
}

// typeReturns gives each returned value the function's type on the spot. Otherwise
// the compiler reports only a function's first wrong return, and each costs a build.
func typeReturns(lines string, at *syntax.Node) string {
	function := at.Enclosing(syntax.Function)
	result := function.Kid(syntax.Result).Text()
	// A return in a closure or an async block is of another type.
	mayBeInner := strings.Contains(function.Kid(syntax.Body).Text(), "async ") || strings.Contains(lines, "| {")
	if result == "" || mayBeInner {
		return lines
	}
	// Such a type cannot be written in a let statement on one line, or in the replacement below.
	if strings.Contains(result, "impl ") || strings.ContainsAny(result, "$!\n") {
		return lines
	}
	return plainReturn().ReplaceAllString(lines, "$1 { let countersign_value: "+result+" = $2; countersign_value };")
}

// readFailure gives no line, since the switches move the tests that share their file.
func readFailure(output string) worker.Check {
	said, _, _ := strings.Cut(output, "\ntest result: ")
	return worker.Check{Message: panicPlace().ReplaceAllString(said, "")}
}
