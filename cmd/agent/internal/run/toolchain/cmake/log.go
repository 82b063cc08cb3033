package cmake

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

var (
	// As in "    Start 1: adds". The groups are the number and the name.
	startLine = testrun.Pattern(`^ +Start +(\d+): (.+)$`)
	// As in "1/2 Test #1: adds ....***Failed  0.01 sec". Group 1 is the number, and group 2 is
	// "Passed". For any other result, groups 3 and 4 are the text before and after the stars.
	resultLine  = testrun.Pattern(`^[\d/ ]*Test +#(\d+): .*\.(?: +(Passed)|([^.*]*)\*\*\*(.*?)) +\d+\.\d+ sec$`)
	summaryLine = testrun.Pattern(`^\d+% tests passed`)
	noProgram   = testrun.Pattern(`^Unable to find executable: (.+)`)
	helperError = testrun.Pattern(`^sandbox: exit status \d+$`)
)

// runLog follows the helper's output. CTest's part of it has a line as each test starts
// and ends, and nothing that a test prints.
type runLog struct {
	run     *testrun.Run
	plan    plan
	step    string
	errors  *buildErrors
	running map[string]string // names, by CTest's number
	ended   map[string]int    // indexes in run.Tests, by CTest's number
	absent  string            // a test's program that does not exist
}

func newLog(run *testrun.Run, plan plan) *runLog {
	return &runLog{run: run, plan: plan, errors: newBuildErrors(), running: map[string]string{}, ended: map[string]int{}}
}

func (l *runLog) line(raw []byte) {
	line := testrun.Plain(string(raw))
	step, isStep := strings.CutPrefix(line, stepMark)
	switch {
	case helperError().MatchString(line):
	case l.step == testStep:
		l.run.Output.Add(line + "\n")
		l.testLine(line)
	case isStep:
		l.step = step
		l.errors = newBuildErrors()
		l.run.Output.Forget()
	default:
		l.run.Output.Add(line + "\n")
		l.errors.line(line)
	}
}

func (l *runLog) testLine(line string) {
	if m := startLine().FindStringSubmatch(line); m != nil {
		l.running[m[1]] = m[2]
	} else if m := resultLine().FindStringSubmatch(line); m != nil && l.running[m[1]] != "" {
		words := strings.Fields(m[2] + m[3] + " " + m[4])
		result := strings.TrimSuffix(strings.Join(words, " "), " Exception:")
		l.end(m[1], result)
	} else if m := noProgram().FindStringSubmatch(line); m != nil {
		l.absent = m[1]
	} else if line == "No tests were found!!!" {
		l.run.Finished = true
		l.run.Empty = true
	} else if summaryLine().MatchString(line) {
		l.run.Finished = len(l.running) == 0
	}
}

// end notes a test's result. Under --repeat, the last one counts.
func (l *runLog) end(number, result string) {
	name := l.running[number]
	delete(l.running, number)
	t := testrun.Test{Name: name, Short: shortName(name), Key: name, Outcome: testrun.Fail, Message: result}
	switch {
	case result == "Passed":
		t.Outcome = testrun.Pass
		t.Message = ""
	case result == "Skipped" || strings.Contains(result, "Disabled"):
		t.Outcome = testrun.Skip
	}
	if at, repeated := l.ended[number]; repeated {
		l.run.Tests[at] = t
	} else if len(l.run.Tests) < testrun.MaxTests {
		l.ended[number] = len(l.run.Tests)
		l.run.Tests = append(l.run.Tests, t)
		l.run.Ended(t.Outcome)
	}
}

var qualifiedName = testrun.Pattern(`^[\w/]+\.(\w+)`)

func shortName(name string) string {
	if m := qualifiedName().FindStringSubmatch(name); m != nil {
		return m[1]
	}
	return name
}

func (l *runLog) conclude() {
	run := l.run
	switch {
	case l.step == testStep:
		l.concludeTests()
	case run.Result.CutShort():
		run.Problem = "CMake's " + l.step + " step did not end"
	case l.step == "":
		run.Problem = run.Printed()
	default:
		errors := l.errors.kept.String()
		run.Missing = missing(l.plan, errors)
		if run.Missing == "" {
			run.BuildError = cmp.Or(errors, run.Printed(), "the "+l.step+" step failed")
			// CMake names its own files from the source folder.
			run.Culprits = run.Places(l.errors.heads.String(), l.plan.Source)
		}
	}
}

func (l *runLog) concludeTests() {
	run := l.run
	explainFailures(run)
	for _, number := range slices.Sorted(maps.Keys(l.running)) {
		l.end(number, run.Interruption())
	}
	if l.absent != "" && len(run.Patch) == 0 {
		name := l.absent[strings.LastIndexAny(l.absent, `/\`)+1:]
		run.Missing = fmt.Sprintf("a test runs %s, which is neither installed nor built by default; install it, "+
			"or set test.command in .countersign.yaml to a command that builds it or leaves the test out", name)
	}
}
