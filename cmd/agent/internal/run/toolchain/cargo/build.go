package cargo

import (
	"bytes"
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/toolchain/schemata"
)

// A testBuild makes the programs that hold some tests.
type testBuild struct {
	argv     []string
	keys     []string
	targets  []string           // the options that build just those programs, once they are known
	programs map[string]message // by the key of a test
	others   []string           // the keys of the other tests in those programs
}

// A message is a line of cargo's JSON.
type message struct {
	Executable string
	Manifest   string `json:"manifest_path"`
	Profile    struct{ Test bool }
	Target     struct {
		Name   string
		Kind   []string
		Source string `json:"src_path"`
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

func newTestBuild(argv, keys []string) *testBuild {
	return &testBuild{argv: argv, keys: keys, programs: map[string]message{}}
}

// buildArgs leaves out the arguments that are for the test programs.
func buildArgs(args []string) []string {
	if end := slices.Index(args, "--"); end >= 0 {
		return args[:end]
	}
	return args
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
		case listed:
		case m.Executable != "" && m.Profile.Test:
			b.list(m)
		}
	}
	return complaints, err == nil
}

// list notes a program's tests, if it has any of those that are wanted.
func (b *testBuild) list(program message) {
	names, _ := exec.Command(program.Executable, "--list").Output() // one that cannot list has none
	var keys []string
	for line := range strings.Lines(string(names)) {
		key, isTest := strings.CutSuffix(strings.TrimSpace(line), ": test")
		if _, taken := b.programs[key]; isTest && !taken {
			keys = append(keys, key)
		}
	}
	isWanted := func(key string) bool { return slices.Contains(b.keys, key) }
	if !slices.ContainsFunc(keys, isWanted) {
		return
	}
	for _, key := range keys {
		b.programs[key] = program
	}
	b.others = append(b.others, slices.DeleteFunc(keys, isWanted)...)
	target := "--lib"
	if kind := program.Target.Kind[0]; kind == "test" || kind == "bin" {
		target = "--" + kind + "=" + program.Target.Name
	}
	if !slices.Contains(b.targets, target) {
		b.targets = append(b.targets, target)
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

// commandFor returns what runs one test, or nil if there is no such test.
func (b *testBuild) commandFor(ctx context.Context, key string) *exec.Cmd {
	program, found := b.programs[key]
	if !found {
		return nil
	}
	cmd := exec.CommandContext(ctx, program.Executable, "--exact", key, "--test-threads=1", "--quiet")
	cmd.Dir = filepath.Dir(program.Manifest)
	cmd.Env = []string{"CARGO_MANIFEST_DIR=" + cmd.Dir}
	return cmd
}
