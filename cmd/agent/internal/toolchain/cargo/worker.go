package cargo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/lang/spec"
	"countersign/cmd/agent/internal/sandbox"
	"countersign/cmd/agent/internal/testrun"
	"countersign/cmd/agent/internal/testrun/worker"
	"countersign/cmd/agent/internal/toolchain/schemata"
)

const (
	workerHelper = "--countersign-cargo-worker"
	testsName    = "tests.txt"
)

// preamble stands inside a function, where any module and any crate can have it.
const preamble = `fn countersign_edit() -> u32 {
    extern crate std;
    static EDIT: std::sync::OnceLock<u32> = std::sync::OnceLock::new();
    *EDIT.get_or_init(|| std::env::var("` + schemata.Variable + `").map_or(0, |text| text.parse().unwrap_or(0)))
}
`

var panicPlace = testrun.Pattern(`(?m)^thread .* panicked at .*\.rs:(\d+):\d+:?\n`)

// planWorker leaves out doc tests, each of which is a program of its own.
func planWorker(head, args []string, tests []testrun.Test) *worker.Plan {
	if tests = slices.DeleteFunc(slices.Clone(tests), func(t testrun.Test) bool { return t.Group == "doc" }); len(tests) == 0 {
		return nil
	}
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	plan := schemata.Plan()
	plan.LeavesOut = []string{"doc"}
	plan.Job = sandbox.Job{
		Argv: slices.Concat([]string{sandbox.Self, workerHelper, sandbox.Scratch}, head, args), Uses: head[0],
		Env: []string{"RUST_BACKTRACE=0"}, Helpers: map[string][]byte{testsName: []byte(strings.Join(testrun.Keys(tests), "\n"))},
	}
	return plan
}

// A testBuild makes the programs that hold some tests.
type testBuild struct {
	argv     []string
	keys     []string
	targets  []string           // the options that build just those programs, once they are known
	programs map[string]message // by the key of a test
}

// A message is a line of cargo's JSON.
type message struct {
	Executable string
	Manifest   string `json:"manifest_path"`
	Profile    struct{ Test bool }
	Target     struct {
		Name string
		Kind []string
	}
	Message diagnostic
}

type diagnostic struct {
	Level    string
	Spans    []span
	Children []diagnostic
}

type span struct {
	File      string `json:"file_name"`
	Line      int    `json:"line_start"`
	Primary   bool   `json:"is_primary"`
	Expansion *struct{ Span span }
}

func serveWorker(args []string) error {
	if len(args) < 3 {
		return errors.New("the worker helper takes the scratch folder and a cargo command")
	}
	keys, err := os.ReadFile(filepath.Join(args[0], testsName))
	if err != nil {
		return err
	}
	b := &testBuild{argv: args[1:], keys: strings.Split(string(keys), "\n"), programs: map[string]message{}}
	return schemata.Serve(os.Stdin, os.Stdout, &schemata.Compiler{
		Extension: ".rs", Declares: spec.Phrases{"let "}, Preamble: preamble, Switch: writeSwitch,
		Build: b.build, Command: b.command, Read: readFailure,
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

func (b *testBuild) build([]string) (complaints []schemata.Complaint, built bool) {
	targets := b.targets
	if targets == nil {
		targets = []string{"--tests"}
	}
	if testrun.HasFlag(b.argv, "--lib", "--tests", "--test", "--bins", "--bin", "--all-targets") {
		targets = nil
	}
	output, err := exec.Command(b.argv[0], slices.Concat(b.argv[1:], targets, []string{"--no-run", "--message-format=json"})...).Output()
	listed := b.targets != nil
	for line := range bytes.Lines(output) {
		var m message
		switch {
		case json.Unmarshal(line, &m) != nil:
		case m.Message.Level == "error":
			complaints = append(complaints, m.Message.places())
		case m.Executable != "" && m.Profile.Test && !listed:
			b.list(m)
		}
	}
	return complaints, err == nil
}

// list notes which of the tests a program has.
func (b *testBuild) list(program message) {
	names, _ := exec.Command(program.Executable, "--list").Output() // one that cannot list has none
	var target []string
	for _, key := range b.keys {
		if _, taken := b.programs[key]; taken || !strings.Contains("\n"+string(names), "\n"+key+": test") {
			continue
		}
		b.programs[key], target = program, []string{"--lib"}
		if kind := program.Target.Kind[0]; kind == "test" || kind == "bin" {
			target = []string{"--" + kind + "=" + program.Target.Name}
		}
	}
	if target != nil && !slices.Contains(b.targets, target[0]) {
		b.targets = append(b.targets, target...)
	}
}

func (d diagnostic) places() (places schemata.Complaint) {
	for _, primary := range []bool{true, false} {
		for _, s := range d.Spans {
			if s.Primary != primary {
				continue
			}
			for s.Expansion != nil { // a macro is blamed where it is used
				s = s.Expansion.Span
			}
			places = append(places, testrun.Place{Path: filepath.ToSlash(s.File), Line: s.Line})
		}
	}
	for _, child := range d.Children {
		places = append(places, child.places()...)
	}
	return places
}

func (b *testBuild) command(ctx context.Context, test worker.Test) *exec.Cmd {
	program, found := b.programs[test.Key]
	if !found {
		return nil
	}
	cmd := exec.CommandContext(ctx, program.Executable, "--exact", test.Key, "--test-threads=1", "--quiet")
	cmd.Dir = filepath.Dir(program.Manifest)
	cmd.Env = []string{"CARGO_MANIFEST_DIR=" + cmd.Dir}
	return cmd
}

// readFailure gives no line, since the switches move the tests that share their file.
func readFailure(output string) worker.Check {
	said, _, _ := strings.Cut(output, "\ntest result: ")
	return worker.Check{Message: panicPlace().ReplaceAllString(said, "")}
}
