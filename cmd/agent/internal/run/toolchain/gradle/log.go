package gradle

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/toolchain/jvm"
)

const eventMark = "countersign "

var (
	chatter      = testrun.Pattern(`^(> Task \S+( [A-Z-]+)?$|To honour the JVM|Daemon will be stopped|\d+ actionable task|Picked up JAVA_TOOL|.*read-only dependency cache is an incubating|$)`)
	buildEnd     = testrun.Pattern(`^BUILD (SUCCESSFUL|FAILED) in `)
	adviceStart  = testrun.Pattern(`^\* (Try|Exception is|Get more help)`)
	failureStart = testrun.Pattern(`^\* (Where|What went wrong):`)
	assertion    = testrun.Pattern(`^[\w.]*\.(?:AssertionFailedError|AssertionError|ComparisonFailure): `)
)

// An event is a line that the init script printed.
type event struct {
	Event, Task              string
	Class, Top, Name, Parent string
	Result, Message, Trace   string
	Sources                  []string
}

// buildLog follows Gradle's two streams, which may be written at the same time.
type buildLog struct {
	run   *testrun.Run
	typed []string

	running []event
	results []event
	exited  bool                // a process that ran tests exited before their end
	sources map[string][]string // folders, by task

	errors   testrun.Capture // all that precedes the failures, such as the compiler's
	failures testrun.Capture // Gradle's account of them, less its advice
	section  *testrun.Capture
	ended    [2]bool // whether the build's last line was seen on standard output, and on standard error
}

func newLog(run *testrun.Run, typed []string) *buildLog {
	l := &buildLog{run: run, typed: typed, sources: map[string][]string{}}
	l.errors.Keep = testrun.MaxOutput / 2
	l.failures.Keep = testrun.MaxOutput / 2
	l.section = &l.errors
	return l
}

func (l *buildLog) line(raw []byte) {
	var e event
	text, marked := strings.CutPrefix(string(raw), eventMark)
	if !marked || json.Unmarshal([]byte(text), &e) != nil {
		l.ended[0] = l.show(testrun.Plain(string(raw))) || l.ended[0]
		return
	}
	switch e.Event {
	case "task":
		l.sources[e.Task] = e.Sources
	case "exit":
		l.exited = true
	case "start":
		l.running = append(l.running, e)
	case "end":
		if at := slices.IndexFunc(l.running, func(started event) bool { return started.name() == e.name() }); at >= 0 {
			l.running = slices.Delete(l.running, at, at+1)
		}
		if len(l.results) < testrun.MaxTests {
			l.results = append(l.results, e)
			l.run.Ended(e.outcome())
		}
	}
}

// show keeps a line for the user, and reports whether it is the build's last.
func (l *buildLog) show(line string) (isLast bool) {
	isLast = buildEnd().MatchString(line)
	if !isLast && !chatter().MatchString(line) {
		l.run.Output.Add(line + "\n")
	}
	return isLast
}

func (l *buildLog) errorLine(raw []byte) {
	line := testrun.Plain(string(raw))
	switch {
	case l.show(line):
		l.ended[1] = true
	case failureStart().MatchString(line):
		l.section = &l.failures
	case adviceStart().MatchString(line) || strings.HasPrefix(line, "FAILURE: "):
		l.section = nil
	case l.section != nil && !chatter().MatchString(line):
		l.section.Add(line + "\n")
	}
}

func (l *buildLog) conclude() {
	run := l.run
	for _, e := range l.results {
		run.Tests = append(run.Tests, l.test(e))
	}
	for _, e := range l.running {
		e.Message = run.Interruption()
		run.Tests = append(run.Tests, l.test(e))
	}
	buildEnded := l.ended[0] || l.ended[1]
	testsEnded := len(l.running) == 0 && !l.exited
	run.Finished = buildEnded && testsEnded
	if l.exited {
		run.Problem = workerExited
	}
	if run.Result.ExitCode != 0 && !run.Result.CutShort() {
		explain(run, l.typed, l.errors.String(), l.failures.String())
	}
}

func (l *buildLog) test(e event) testrun.Test {
	t := testrun.Test{Name: e.name(), Short: jvm.Method(e.method()), Outcome: e.outcome(), Key: jvm.TopClass(cmp.Or(e.Top, e.Class))}
	if t.Outcome != testrun.Pass {
		t.Message = assertion().ReplaceAllString(e.Message, "")
		jvm.Locate(l.run, &t, e.Trace, append(l.sourceFolders(e.Task), jvm.SourceFolders(e.project())...))
	}
	return t
}

// sourceFolders returns those of every project, with the task's own first.
func (l *buildLog) sourceFolders(task string) (folders []string) {
	tasks := slices.Sorted(maps.Keys(l.sources))
	for _, task := range slices.Insert(tasks, 0, task) {
		for _, dir := range l.sources[task] {
			if rel, err := filepath.Rel(l.run.Result.Root, dir); err == nil {
				folders = append(folders, filepath.ToSlash(rel))
			}
		}
	}
	return folders
}

func (e event) outcome() testrun.Outcome {
	switch e.Result {
	case "SUCCESS":
		return testrun.Pass
	case "SKIPPED":
		return testrun.Skip
	}
	return testrun.Fail
}

// project returns the path of the task's project, with slashes; "" for the root.
func (e event) project() string {
	return strings.Trim(strings.ReplaceAll(e.Task[:strings.LastIndexByte(e.Task, ':')+1], ":", "/"), "/")
}

// method returns the test's name. That of a test which a method generated starts with the method's.
func (e event) method() string {
	name := strings.TrimSuffix(e.Name, "()")
	if strings.HasSuffix(e.Parent, ")") && !strings.HasPrefix(name, e.Parent) {
		return e.Parent + name
	}
	return name
}

// name is the class and method, with the project and the task unless they are the usual ones.
func (e event) name() string {
	name := path.Join(e.project(), e.Class) + "." + e.method()
	if task := e.Task[strings.LastIndexByte(e.Task, ':')+1:]; task != "test" {
		name += " (" + task + ")"
	}
	return name
}
