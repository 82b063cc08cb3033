package cause

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/safetext"
)

// maxFaults is how many faults are told apart. More lines than that would not be read.
const maxFaults = 6

var (
	// The start of the message of an error that no check has raised.
	crash = testrun.Pattern(`^(?:Uncaught )?(?:[\w.$]*(?:Error|Exception|Warning|Exit)\b|panic|fixture |timed out|exit code|the process exited)`)
	// The names of what tests check with.
	checking = testrun.Pattern(`^to[A-Z]|(?i)^(?:assert|expect$|(?:deep|strict|not|loose)*equals?$|same$|is$|ok$|errorf?$|fatalf?$|len$|str$|list$|raises$|approx$)`)
)

// IsMismatch reports whether a test ran to a check, and found another value than it expects.
func IsMismatch(failure testrun.Test) bool {
	gist := failure.Gist()
	switch {
	case failure.Name == "", failure.IsCommand:
		return false
	case failure.Compared != nil, failure.IsAssertion, strings.Contains(gist, "Assertion"):
		return true
	}
	raisedInCode := len(failure.Frames) > 0 && !isInTest(failure, failure.Frames[0])
	return !raisedInCode && !crash().MatchString(gist)
}

func isInTest(failure testrun.Test, at testrun.Place) bool {
	return lang.IsTest(at.Path) || at == failure.Place
}

func isInCode(failure testrun.Test, at testrun.Place) bool {
	return at.Path != "" && !isInTest(failure, at)
}

// placeOf returns where a failure arises. It is the zero Place if that is not known.
func placeOf(failure testrun.Test) testrun.Place {
	if len(failure.Frames) > 0 {
		return failure.Frames[0]
	}
	return failure.Place
}

// group sorts failures by what they have in common, and takes each group for a fault.
func group(failures []testrun.Test, key func(testrun.Test) string) (groups []Cause) {
	at := map[string]int{}
	for _, failure := range failures {
		k := key(failure)
		if _, known := at[k]; !known {
			at[k] = len(groups)
			groups = append(groups, Cause{Kind: Fault, Text: describe(failure)})
		}
		groups[at[k]].Failures = append(groups[at[k]].Failures, failure)
	}
	return groups
}

func describe(failure testrun.Test) string {
	const longest = 200
	gist := safetext.Cut(cmp.Or(failure.Gist(), "no message"), longest)
	at := placeOf(failure)
	hasOnlyItsPlace := failure.Name == "" && at.Path != ""
	if hasOnlyItsPlace || isInCode(failure, at) {
		gist += ", at " + at.String()
	}
	if failure.Name == "" {
		return gist
	}
	return failure.Short + " fails with " + gist
}

// signOf returns what is the same for failures of one reason: an error and where it arises,
// or for a wrong value the code that the test calls.
func (q *Inquiry) signOf(failure testrun.Test) string {
	if IsMismatch(failure) {
		return q.subjectOf(failure)
	}
	gist := strings.Join(strings.FieldsFunc(failure.Gist(), unicode.IsDigit), "")
	if at := placeOf(failure); failure.Name != "" && !isInTest(failure, at) {
		kind, _, _ := strings.Cut(gist, ":")
		return kind + " " + at.String()
	}
	return gist
}

// subjectOf returns the first function that a failed check calls, or else the last that its test called before it.
func (q *Inquiry) subjectOf(failure testrun.Test) string {
	const linesBack = 12
	at := failure.Place
	file := q.parsed(at.Path)
	for line := at.Line; file != nil && line > max(at.Line-linesBack, 0); line-- {
		tokens := file.OnLine(line)
		for i := tokens.Lo; i < tokens.Hi; i++ {
			n := file.NodeAt(i)
			isCalled := n.IsCalled() && n.Op == i
			isOfFramework := checking().MatchString(n.Word()) || lang.Of(at.Path).TestCalls.Has(n.Word())
			if isCalled && !isOfFramework {
				return "a call of " + n.Word()
			}
		}
		if fn := file.FuncAt(line); fn != nil && fn.Line == line {
			break
		}
	}
	return "a check in " + cmp.Or(at.Path, failure.Group)
}

// faults groups the failures that have no other cause. Where there are too many groups, the smallest become one.
func (q *Inquiry) faults(failures []testrun.Test) []Cause {
	groups := merged(group(failures, q.signOf))
	if len(groups) <= maxFaults {
		return groups
	}
	rest := Cause{Kind: Fault, Failures: FailuresOf(groups[maxFaults-1:])}
	rest.Text = fmt.Sprintf("%d other ways to fail, as in: %s", len(groups)-maxFaults+1, groups[maxFaults-1].Text)
	return append(slices.Clip(groups[:maxFaults-1]), rest)
}

// parsed returns a source file as the failing run had it, or nil.
func (q *Inquiry) parsed(name string) *syntax.File {
	if _, known := q.files[name]; !known {
		q.files[name] = lang.Parse(name, q.text(name))
	}
	return q.files[name]
}

func (q *Inquiry) text(name string) string {
	if file, err := q.patch.Open(q.Project.Workspace, name); err == nil && name != "" {
		return file.NewText
	}
	return ""
}

// statementAt returns the code of the statement on a line, without any body, or "".
func (q *Inquiry) statementAt(at testrun.Place) string {
	file := q.parsed(at.Path)
	if file == nil || file.OnLine(at.Line).Size() == 0 {
		return ""
	}
	n := file.NodeAt(file.OnLine(at.Line).Lo)
	for n.Parent != nil && !n.IsStatement() {
		n = n.Parent
	}
	if !n.Is(syntax.Simple, syntax.Import) || n.EndLine()-n.Line() > 10 {
		return file.Source(file.OnLine(at.Line))
	}
	return n.Text()
}
