package testrun

import (
	"cmp"
	"strconv"
	"strings"
)

const maxTroubles = 200

var (
	// As in "a.x:3:1: what" and "[ERROR] a.x:[3,1] what". The groups are the path, the line and the rest.
	errorAtPlace = Pattern(`^(?:\[ERROR\] +|e: |vet: )?(?:\./)?(\S+\.\w+)(?::\[?|\()(\d+)(?:[:,]\d+)?[\])]?:? +(.+)`)
	// As in "  --> a.x:3:1", below the error that it belongs to.
	placeBelowError = Pattern(`^\s*--> (\S+):(\d+):\d+`)
)

// Troubles returns what went wrong outside any test, as failures with no name: a file that
// does not load, a compiler's error or a step that fails.
func (r *Report) Troubles() (all []Test) {
	if r.Status == Passed || r.Status == NoTests {
		return nil
	}
	hasOwnFailures := len(r.OwnFailures()) > 0
	switch {
	case r.troubles != nil:
		all = append(all, r.troubles...)
	case r.Status == BuildError:
		all = compilerErrors(cmp.Or(r.problem, r.Output))
	}
	for _, step := range r.FailedSteps() {
		if found := compilerErrors(step.Output); found != nil {
			all = append(all, found...)
		} else if !hasOwnFailures { // a threshold, for one, fails along with any test
			all = append(all, Test{Outcome: Fail, Message: step.Name + " fails: " + firstError(step.Output), Output: step.Output})
		}
	}
	testsExplainIt := hasOwnFailures && r.Status != BuildError
	if all != nil || testsExplainIt {
		return all
	}
	return []Test{{Outcome: Fail, Message: r.FirstError(), Output: r.Output, Frames: r.Places}}
}

// compilerErrors returns each error of a compiler's output, with the lines that follow it.
func compilerErrors(output string) (all []Test) {
	heading := ""
	open := false // the latest error takes the indented lines that follow
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		m := errorAtPlace().FindStringSubmatch(line)
		if below := placeBelowError().FindStringSubmatch(line); below != nil && strings.HasPrefix(heading, "error") {
			m = append(below, heading)
		}
		heading = line
		isError := m != nil && !strings.HasPrefix(m[3], "warning")
		switch {
		case isError && len(all) < maxTroubles:
			n, _ := strconv.Atoi(m[2])
			all = append(all, Test{Outcome: Fail, Message: m[3], Frames: []Place{{strings.ReplaceAll(m[1], `\`, "/"), n}}})
			open = true
		case open && line != "":
			all[len(all)-1].Message += "\n" + line
		default:
			open = false
		}
	}
	return all
}
