package testrun

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"countersign/cmd/agent/internal/sandbox"
	"countersign/workspace"
)

func TestCaptureKeepsBothEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := capture{keep: rapid.IntRange(1, 20).Draw(t, "keep")}
		chunks := rapid.SliceOf(rapid.String()).Draw(t, "chunks")
		for _, chunk := range chunks {
			c.add(chunk)
		}
		want := strings.Join(chunks, "")
		if len(want) > 2*c.keep {
			want = want[:c.keep] + cutMark + want[len(want)-c.keep:]
		}
		if got := c.String(); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestTextKeepsItsLimit(t *testing.T) {
	report := &Report{Status: Failed}
	for i := range 50 {
		report.Tests = append(report.Tests, Test{Name: fmt.Sprint("t", i), Outcome: Fail, Message: "gist\n" + strings.Repeat("é", i*37%700)})
	}
	for limit := 0; limit < 12000; limit += 137 {
		text := report.Text(limit)
		if len(text) > limit || !utf8.ValidString(text) {
			t.Fatalf("limit %d: got %d bytes: %q", limit, len(text), text)
		}
		mark := fmt.Sprintf("[cut: %d more failures]", 50-strings.Count(text, "FAIL "))
		if limit > 200 && (!strings.Contains(text, "FAIL t0\n  gist") || !strings.HasSuffix(text, mark) && !strings.Contains(text, "FAIL t49\n  gist")) {
			t.Fatalf("limit %d: the first failure or the mark is missing:\n%s", limit, text)
		}
	}
}

func TestPlaces(t *testing.T) {
	ws := open(t, files{"a/b.py": "", "c d.js": "", ".env": "", "node_modules/x.js": ""})
	for _, c := range []struct{ root, text, want string }{
		{"/copy 1", `File "/copy 1/a/b.py", line 3`, "[a/b.py:3]"},
		{"/copy 1", "at file:///copy%201/c%20d.js:4:1", "[c d.js:4]"},
		{"/copy", "at f (/copy/c d.js:4:1)", "[c d.js:4]"},
		{`C:\copy`, `File "C:\copy\a\b.py", line 3`, "[a/b.py:3]"},
		{"/copy", "new.go:1: /usr/copy/a/b.py:1 ../a/b.py:2 /copy/node_modules/x.js:3 absent.py:4 /copy/.env:1", "[new.go:1]"},
	} {
		a := attempt{ws: ws, owned: map[string]bool{}, result: sandbox.Result{Root: c.root}}
		a.Patch = []sandbox.File{{Path: "new.go"}}
		if got := fmt.Sprint(a.places(c.text)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.text, got, c.want)
		}
	}
}

func everyCommand() []string {
	return []string{"python3 -m unittest", "node --test", "go test", "cargo test", "mvn test", "./run.sh"}
}

func TestMemoryStaysFlat(t *testing.T) {
	ws := open(t, nil)
	const opening = "     Running unittests src/lib.rs (a-0123456789abcdef)\nrunning 1 test\ntest a ... \n" + `{"Action":"run","Package":"p","Test":"T"}` + "\n"
	line := `{"Action":"output","Package":"p","Test":"T","Output":"` + strings.Repeat("x", 30000) + `"}` + "\n"
	for _, command := range everyCommand() {
		var before, after runtime.MemStats
		report := run(t, FromCommand(ws, strings.Fields(command), ""), executorFunc(func(job sandbox.Job) (sandbox.Result, error) {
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
		}), Request{})
		if grown := int64(after.HeapAlloc) - int64(before.HeapAlloc); grown > 1<<20 || len(report.Output) > maxOutput || report.Status != TimedOut {
			t.Errorf("%s: %s, with %d bytes held and %d of output", command, report.Status, grown, len(report.Output))
		}
	}
}

// Whatever a tool says, nothing panics, names are unique, and a non-zero exit is no pass.
func TestAnyOutput(t *testing.T) {
	ws := open(t, nil)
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
			report := run(t, FromCommand(ws, strings.Fields(command), ""), executorFunc(func(job sandbox.Job) (sandbox.Result, error) {
				_, err := io.WriteString(cmp.Or(job.Stdout, io.Discard), text)
				return sandbox.Result{ExitCode: 1, Files: map[string][]byte{eventsFile: []byte(text)}}, err
			}), Request{Cover: true})
			names := distinct(report.Tests, func(t Test) string { return t.Name })
			if report.Status == Passed || len(names) != len(report.Tests) || !utf8.ValidString(report.Text(500)) {
				rt.Fatalf("%s:\n%s", command, account(report))
			}
		}
	})
}

func TestSeveralLanguages(t *testing.T) {
	install(t, "python3", "node")
	suite, err := Detect(open(t, files{"test_a.py": "", "a.test.js": "node:test"}))
	if err != nil {
		t.Fatal(err)
	}
	var started []string
	executor := executorFunc(func(job sandbox.Job) (sandbox.Result, error) {
		program := programName(job.Argv[0])
		started = append(started, program)
		outcome := map[string]Outcome{"node": Pass, "python3": Fail}[program]
		events := fmt.Sprintf(`{"event":"result","name":%q,"key":"k","outcome":%q}`+"\n"+`{"event":"done"}`, program, outcome)
		return sandbox.Result{Files: map[string][]byte{eventsFile: []byte(events)}}, nil
	})
	report := run(t, suite, executor, Request{})
	run(t, suite, executor, Request{Only: report.Failures()})
	if report.Status != Failed || len(report.Tests) != 2 || !slices.Equal(started, []string{"node", "python3", "python3"}) {
		t.Errorf("started %v:\n%s", started, account(report))
	}
}

// BenchmarkCalculator gives the cost of a run, sandbox included, as a ratio to the bare interpreter's.
func BenchmarkCalculator(b *testing.B) {
	ws, err := workspace.Open("../../../../fixtures/calculator")
	if err != nil {
		b.Fatal(err)
	}
	defer ws.Close()
	suite, err := Detect(ws)
	if err != nil || suite.Check() != nil {
		b.Skip("python3 is not installed")
	}
	box := confine(b, ws)
	failures := run(b, suite, box, Request{}).Failures()
	ways := map[string]func(){
		"bare": func() {
			bare := exec.Command(suite.runners[0].program, "-B", "-m", "unittest")
			bare.Dir = ws.Dir()
			_ = bare.Run() // one test fails
		},
		"whole": func() { run(b, suite, box, Request{}) },
		"cover": func() { run(b, suite, box, Request{Cover: true}) },
		"only":  func() { run(b, suite, box, Request{Only: failures}) },
	}
	spent := map[string]float64{}
	for b.Loop() {
		for name, way := range ways {
			start := time.Now()
			way()
			spent[name] += time.Since(start).Seconds()
		}
	}
	for _, name := range []string{"whole", "cover", "only"} {
		b.ReportMetric(spent[name]/spent["bare"], name+"/bare")
	}
}

func TestGoTimeOutAmidOutput(t *testing.T) {
	for last, want := range map[string]bool{"xxx": true, "FAIL\n": false} {
		var p goPackage
		for _, text := range []string{"xxxpanic: xxxtest timed out after 1s\n", last} {
			p.output(nil, text)
		}
		l := goLog{a: &attempt{}}
		if l.concludePackage(goTest{}, "m", &p); l.a.result.TimedOut != want {
			t.Errorf("ending with %q: timed out is not %v", last, want)
		}
	}
}
