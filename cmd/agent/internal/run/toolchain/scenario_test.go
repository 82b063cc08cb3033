package toolchain

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/testrun"

	"github.com/rogpeppe/go-internal/txtar"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/workspace"
)

func TestMain(m *testing.M) {
	if code, ok := sandbox.Child(os.Args, Helpers()); ok {
		os.Exit(code) //nolint:forbidigo // this is the test binary's main
	}
	_ = flag.Set("rapid.seed", "1") // rapid defines it
	m.Run()
}

// TestScenarios runs the real tools on the projects in testdata. The lines at
// the top of each archive are:
//
//	needs TOOL           skip without it
//	command ARGS         instead of detection
//	junit FILE
//	only N               running just the failures takes N tests, and they fail alike
//	rerun N              the same, where their names and messages vary
//	pick NAME => A, B    the name runs and matches just these tests
//	slow                 go on only if COUNTERSIGN_SLOW_TESTS is set
//	try FOLDER [TIME]    run again, with the files in that folder as a patch
//	want TEXT, lack TEXT what the account of the latest run has, and has not
func TestScenarios(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	if len(files) == 0 {
		t.Fatal("no scenarios")
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			play(t, archive)
		})
	}
}

func play(t *testing.T, archive *txtar.Archive) {
	var lines [][2]string
	setting, patches, files := map[string]string{}, map[string][]sandbox.File{}, map[string]string{}
	for line := range strings.Lines(string(archive.Comment)) {
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		lines, setting[verb] = append(lines, [2]string{verb, rest}), rest
		if verb == "try" {
			patches[strings.Fields(rest)[0]] = nil
		}
	}
	for _, f := range archive.Files {
		folder, rest, _ := strings.Cut(f.Name, "/")
		if patch, ok := patches[folder]; ok {
			patches[folder] = append(patch, sandbox.File{Path: rest, Bytes: f.Data})
		} else {
			files[f.Name] = string(f.Data)
		}
	}
	ws := testproject.Open(t, files)
	box := confine(t, ws, need(t, setting["needs"], ws.Dir())...)
	suite, err := project(ws).Detect()
	if setting["command"] != "" {
		suite = project(ws).FromCommand(strings.Fields(setting["command"]), setting["junit"])
	} else if err != nil {
		t.Fatal(err)
	}

	baseline := run(t, suite, box, testrun.Request{FindHangs: true})
	if baseline.Status == testrun.MissingProgram && !strings.Contains(string(archive.Comment), "want status: missing-program") {
		t.Skipf("%s: %s", setting["needs"], baseline.Output)
	}
	tracing := testrun.Tracing{BuildTime: time.Minute, FailingTime: time.Minute, SampleTime: time.Minute}
	for _, test := range baseline.Tests {
		if test.Outcome == testrun.Pass {
			tracing.Known = append(tracing.Known, test)
		}
	}
	traced, sample, err := suite.Trace(t.Context(), box, testrun.Request{}, baseline, tracing)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintf("name: %s\ncommand: %s\n%s", suite.Name(), strings.Join(suite.Command(), " "), account(traced)+account(&testrun.Report{Status: "sample", Tests: sample}))
	t.Log(got)
	for _, line := range lines {
		switch verb, rest := line[0], line[1]; {
		case verb == "slow" && os.Getenv("COUNTERSIGN_SLOW_TESTS") == "":
			return
		case verb == "only":
			only := run(t, suite, box, testrun.Request{Only: baseline.Failures()})
			same := slices.EqualFunc(only.Failures(), baseline.Failures(), func(a, b testrun.Test) bool { return a.Name == b.Name && a.Message == b.Message })
			if !same || fmt.Sprint(len(only.Tests)) != rest {
				t.Errorf("UNMET: only %s\n%s", rest, account(only))
			}
		case verb == "rerun":
			if again := run(t, suite, box, testrun.Request{Only: baseline.Failures()}); fmt.Sprint(len(again.Tests)) != rest || again.Count(testrun.Fail) != len(again.Tests) {
				t.Errorf("UNMET: rerun %s\n%s", rest, account(again))
			}
		case verb == "pick":
			pick(t, suite, box, rest)
		case verb == "try":
			folder, limit, _ := strings.Cut(rest, " ")
			timeout, _ := time.ParseDuration(limit)
			report := run(t, suite, box, testrun.Request{Patch: patches[folder], Timeout: timeout, FindHangs: timeout > 0})
			// On a busy machine, a short limit can pass before the loop is reached.
			for ; timeout > 0 && timeout < 20*time.Second; timeout *= 3 {
				if slices.ContainsFunc(report.Tests, func(t testrun.Test) bool { return len(t.Frames) > 1 }) {
					break
				}
				report = run(t, suite, box, testrun.Request{Patch: patches[folder], Timeout: 3 * timeout, FindHangs: true})
			}
			got = account(report)
			t.Logf("with %s:\n%s", folder, got)
		case verb == "want" && !strings.Contains(got, rest), verb == "lack" && strings.Contains(got, rest):
			t.Errorf("UNMET: %s %s", verb, rest)
		}
		if strings.Contains(got, ws.Dir()) || strings.Contains(got, "\x1b") {
			t.Fatalf("an absolute path or a colour code got through:\n%s", got)
		}
	}
}

func pick(t *testing.T, suite *testrun.Suite, box *sandbox.Sandbox, line string) {
	name, want, _ := strings.Cut(line, " => ")
	selection, err := suite.Select(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	var ended atomic.Int32
	report := run(t, suite, box, testrun.Request{Only: selection.Only, Progress: func(testrun.Outcome) { ended.Add(1) }})
	var got []string
	for _, test := range report.Keep(selection.Matches).Tests {
		got = append(got, test.Name)
	}
	ranPart := report.Partial && ended.Load() > 0
	pickedRight := strings.Join(got, ", ") == want && selection.Declared
	if !ranPart || !pickedRight {
		t.Errorf("UNMET: pick %s\ngot %q, %d shown as progress, from %+v\n%s", line, got, ended.Load(), selection, account(report))
	}
}

func account(r *testrun.Report) string {
	text := fmt.Sprintf("status: %s\nplaces: %v\n", r.Status, r.Places)
	text += strings.Join(r.LeftOut, "\n")
	for _, t := range r.Tests {
		gist, _, _ := strings.Cut(t.Message, "\n")
		text += fmt.Sprintf("%s %s at %v via %v: %s\n", t.Outcome, t.Name, t.Place, t.Frames, gist)
		if t.Lines != nil {
			text += fmt.Sprintf("lines %s: %v\n", t.Name, t.Lines)
		}
		if t.Again != nil {
			text += fmt.Sprintf("again %s: %v\n", t.Name, t.Again)
		}
		for _, step := range t.Steps {
			text += fmt.Sprintf("step %v: %v\n", step.Place, step.Lines)
			for _, call := range step.Calls {
				text += fmt.Sprintf("call %s at depth %d of %v: %v %s%s\n", call.Name, call.Depth, call.Arguments, call.Yields, call.Result, call.Error)
			}
		}
		for _, frame := range t.Locals {
			text += fmt.Sprintf("locals %v: %v\n", frame.Place, frame.Variables)
		}
	}
	return text + r.Text(2000)
}

// need skips the test without the tool, and returns what the sandbox must let it read.
// What scripts/prepare-cases.sh installs is linked into the project.
func need(t testing.TB, tool, dir string) []string {
	const fixtures = "../../../../../fixtures/"
	switch tool {
	case "jest", "vitest":
		need(t, "node", dir)
		found, _ := filepath.Glob(fixtures + "cases/*/project/node_modules/" + tool)
		return link(t, filepath.Dir(append(found, "absent/"+tool)[0]), filepath.Join(dir, "node_modules"))
	case "mocha", "tape", "ava":
		need(t, "npm", dir)
		return link(t, fixtures+"tools/node_modules", filepath.Join(dir, "node_modules"))
	case "django":
		return link(t, fixtures+"tools/venv", filepath.Join(dir, ".venv"))
	}
	if _, err := exec.LookPath(tool); err != nil {
		t.Skipf("%s is not installed", tool)
	}
	if tool == "cargo" && exec.Command(tool, "--version").Run() != nil {
		t.Skip("cargo has no toolchain")
	}
	return nil
}

func link(t testing.TB, installed, at string) []string {
	if !testrun.Exists(installed) {
		t.Skip("the tool is not installed; run scripts/prepare-cases.sh")
	}
	installed, err := filepath.Abs(installed)
	if err = errors.Join(err, os.Symlink(installed, at)); err != nil {
		t.Skipf("the tool cannot be linked: %v", err)
	}
	return []string{installed}
}

func project(ws *workspace.Workspace) testrun.Project {
	return testrun.Project{Workspace: ws, Toolchains: All()}
}

func confine(t testing.TB, ws *workspace.Workspace, read ...string) *sandbox.Sandbox {
	state := t.TempDir()
	box := sandbox.New(sandbox.Options{Workspace: ws.Dir(), StateDir: state, CacheDir: filepath.Join(state, "cache"), Hidden: ws.Hidden, Toolchains: Needs, Read: read})
	t.Cleanup(func() { box.Close() })
	return box
}

func run(t testing.TB, suite *testrun.Suite, executor testrun.Executor, req testrun.Request) *testrun.Report {
	t.Helper()
	report, err := suite.Run(t.Context(), executor, req)
	if err != nil {
		t.Fatal(err)
	}
	return report
}
