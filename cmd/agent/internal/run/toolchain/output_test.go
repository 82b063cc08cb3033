package toolchain

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

func everyCommand() []string {
	return []string{"python3 -m unittest", "node --test", "go test", "cargo test", "mvn test", "./run.sh"}
}

func TestMemoryStaysFlat(t *testing.T) {
	ws := testproject.Open(t, nil)
	const opening = "     Running unittests src/lib.rs (a-0123456789abcdef)\nrunning 1 test\ntest a ... \n" + `{"Action":"run","Package":"p","Test":"T"}` + "\n"
	line := `{"Action":"output","Package":"p","Test":"T","Output":"` + strings.Repeat("x", 30000) + `"}` + "\n"
	for _, command := range everyCommand() {
		var before, after runtime.MemStats
		report := run(t, project(ws).FromCommand(strings.Fields(command), ""), executorFunc(func(job sandbox.Job) (sandbox.Result, error) {
			runtime.GC()
			runtime.ReadMemStats(&before)
			_, err := io.WriteString(job.Stdout, opening)
			for _, text := range []string{line, line[:len(line)-1]} {
				for range 60 {
					_, e := io.WriteString(job.Stdout, text)
					err = errors.Join(err, e)
				}
			}
			runtime.GC()
			runtime.ReadMemStats(&after)
			return sandbox.Result{TimedOut: true, ExitCode: 137}, err
		}), testrun.Request{})
		grown := int64(after.HeapAlloc) - int64(before.HeapAlloc)
		isBounded := grown <= 1<<20 && len(report.Output) <= testrun.MaxOutput
		if !isBounded || report.Status != testrun.TimedOut {
			t.Errorf("%s: %s, with %d bytes held and %d of output", command, report.Status, grown, len(report.Output))
		}
	}
}

// Whatever a tool says, nothing panics, names are unique, and a non-zero exit is no pass.
func TestAnyOutput(t *testing.T) {
	ws := testproject.Open(t, nil)
	pieces := []string{
		"     Running tests/a.rs (a-0123456789abcdef)", "   Doc-tests a", "running 1 test", "running 0 tests", "test a ... ok", "test a ... ",
		"test a.rs - (line 1) ... FAILED", "failures:", "---- a stdout ----", "test result: ok. 1 passed; 0 failed; 0 ignored;",
		`{"event":"start","name":"a"}`, `{"event":"result","name":"a","outcome":"pass"}`, `{"event":"result","name":"a #2"}`, `{"event":"done"}`, `{"event":"stack"}`,
		`{"Action":"run","Package":"p","Test":"T"}`, `{"Action":"pass","Package":"p","Test":"T"}`, `{"Action":"fail","Package":"p","Test":"T"}`, `{"Action":"pass","Package":"p"}`,
		`{"Action":"output","Package":"p","Output":"PASS\n"}`, `{"Action":"output","Package":"p","Output":"panic: x\n"}`,
		`<testsuite><testcase name="a"/>`, "</testsuite>", "[INFO] Running a.B", "[ERROR] Compilation failure", "\xff\x1b[",
	}
	rapid.Check(t, func(rt *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 10, 60).Draw(rt, "lines"), "\n")
		for _, command := range everyCommand() {
			report := run(t, project(ws).FromCommand(strings.Fields(command), ""), executorFunc(func(job sandbox.Job) (sandbox.Result, error) {
				_, err := io.WriteString(cmp.Or(job.Stdout, io.Discard), text)
				return sandbox.Result{ExitCode: 1, Files: map[string][]byte{testrun.EventsFile: []byte(text)}}, err
			}), testrun.Request{})
			names := map[string]bool{}
			for _, test := range report.Tests {
				names[test.Name] = true
			}
			isWellFormed := len(names) == len(report.Tests) && utf8.ValidString(report.Text(500))
			if report.Status == testrun.Passed || !isWellFormed {
				rt.Fatalf("%s:\n%s", command, account(report))
			}
		}
	})
}

func TestSeveralLanguages(t *testing.T) {
	install(t, "python3", "node")
	suite, err := project(testproject.Open(t, files{"test_a.py": "", "a.test.js": "node:test"})).Detect()
	if err != nil {
		t.Fatal(err)
	}
	var started []string
	executor := executorFunc(func(job sandbox.Job) (sandbox.Result, error) {
		program := testrun.ProgramName(job.Argv[0])
		started = append(started, program)
		outcome := map[string]testrun.Outcome{"node": testrun.Pass, "python3": testrun.Fail}[program]
		events := fmt.Sprintf(`{"event":"result","name":%q,"key":"k","outcome":%q}`+"\n"+`{"event":"done"}`, program, outcome)
		return sandbox.Result{Files: map[string][]byte{testrun.EventsFile: []byte(events)}}, nil
	})
	report := run(t, suite, executor, testrun.Request{})
	run(t, suite, executor, testrun.Request{Only: report.Failures()})
	reportsBoth := report.Status == testrun.Failed && len(report.Tests) == 2
	if !reportsBoth || !slices.Equal(started, []string{"node", "python3", "python3"}) {
		t.Errorf("started %v:\n%s", started, account(report))
	}
}
