package locate

import (
	"context"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
)

// A stepGroups sorts a failing test's steps by what they have to do with its failure.
type stepGroups struct {
	focus   []testrun.Step // the check that failed, and what gave it its values, in order
	checked []testrun.Step // the checks before it, which held
	others  []testrun.Step
}

// groupSteps sorts the steps of a test that failed at this line of its code.
func groupSteps(steps []testrun.Step, test *section, failed int) stepGroups {
	if test == nil || failed == 0 {
		return stepGroups{others: steps}
	}
	f := test.file
	within := func(step testrun.Step, head int) bool {
		_, last := f.statement(head)
		if statement := f.lines[head].statement; statement.Is(syntax.Clause) { // such as one that expects an error
			last = statement.EndLine()
		}
		inStatement := head <= step.Place.Line && step.Place.Line <= last
		return inStatement && test.holds(step.Place)
	}
	inFocus := make([]bool, len(steps))
	check, _ := f.statement(failed)
	end := lastIndex(steps, func(step testrun.Step) bool { return within(step, check) }) + 1
	for _, head := range append(f.sourcesOf(failed), check) {
		i := lastIndex(steps[:end], func(step testrun.Step) bool { return within(step, head) })
		for ; i >= 0 && within(steps[i], head); i-- { // in a loop, only the last pass counts
			inFocus[i] = true
		}
	}
	var c stepGroups
	for i, step := range steps {
		isEarlier := i < end && test.holds(step.Place)
		switch {
		case inFocus[i]:
			c.focus = append(c.focus, step)
		case isEarlier && f.isCheck(step.Place.Line):
			c.checked = append(c.checked, step)
		default:
			c.others = append(c.others, step)
		}
	}
	return c
}

func lastIndex[T any](items []T, match func(T) bool) int {
	for i, item := range slices.Backward(items) {
		if match(item) {
			return i
		}
	}
	return -1
}

// sourcesOf returns the heads of the statements that may give the check at line n
// its values, directly or through other variables.
func (f *file) sourcesOf(n int) []int {
	const most = 12
	var heads []int
	for queue := []int{n}; len(queue) > 0 && len(heads) < most; queue = queue[1:] {
		for _, m := range f.assignmentsFor(queue[0]) {
			if head, _ := f.statement(m); !slices.Contains(heads, head) && !f.isCheck(head) {
				heads = append(heads, head)
				queue = append(queue, head)
			}
		}
	}
	return heads
}

// isCheck reports whether the statement at line n is spelled as an assertion.
func (f *file) isCheck(n int) bool {
	head, _ := f.statement(n)
	for _, t := range f.tokens(head, head) {
		if t.Text == "(" || t.Text == "=" {
			break
		}
		for stem := range stems(t.Text) {
			if syntax.Words("asse expe chec equa").Has(stem) {
				return true
			}
		}
	}
	return false
}

// dropDetached sets aside the failures that no code of the project leads to, if there are
// others. Such a test trips over its own set-up, and would draw suspicion away from the fault.
func (p *project) dropDetached(ctx context.Context) {
	if len(p.failures) < 2 || len(p.failures) > maxFollowedTests {
		return
	}
	attached := slices.DeleteFunc(slices.Clone(p.failures), func(t testrun.Test) bool {
		test, failed := p.testCode(ctx, t)
		focus := groupSteps(t.Steps, test, failed).focus
		if focus == nil || test.file.isCheck(failed) {
			return false
		}
		return !slices.ContainsFunc(focus, runsProduct)
	})
	if len(attached) > 0 {
		p.failures = attached
	}
}

func runsProduct(step testrun.Step) bool {
	for path := range step.Lines {
		if !lang.IsTest(path) {
			return true
		}
	}
	return false
}

// markSteps marks the code by the part of each failing test that ran it.
func (p *project) markSteps(ctx context.Context) {
	traced := slices.DeleteFunc(slices.Clone(p.failures), func(t testrun.Test) bool { return len(t.Steps) == 0 })
	traced = testrun.Spread(traced, maxFollowedTests)
	for _, t := range traced {
		test, failed := p.testCode(ctx, t)
		c := groupSteps(t.Steps, test, failed)
		each := 1 / float64(len(traced))
		focus, checked, others := p.linesIn(c.focus), p.linesIn(c.checked), p.linesIn(c.others)
		if len(focus) > 0 {
			markFocus(focus, checked, others, each)
		}
		p.markCalls(t, each)
	}
}

func markFocus(focus, checked, others map[*line]bool, weight float64) {
	sections := map[*section]bool{}
	for l := range focus {
		sections[l.section] = true
		if len(checked) > 0 && !checked[l] {
			l.clues[newToFailure] += weight
		}
	}
	marked := map[*section]bool{}
	for _, lines := range []map[*line]bool{checked, others} {
		for l := range lines {
			if !sections[l.section] && !marked[l.section] {
				marked[l.section] = true
				l.section.clues[besideFailure] += weight
			}
		}
	}
}

// linesIn returns the lines of possible suspects that these steps ran.
func (p *project) linesIn(steps []testrun.Step) map[*line]bool {
	lines := map[*line]bool{}
	for _, step := range steps {
		for path, numbers := range step.Lines {
			if f := p.byPath[path]; f != nil {
				f.addStatements(lines, numbers)
			}
		}
	}
	return lines
}

func (f *file) addStatements(lines map[*line]bool, numbers []int) {
	for _, n := range numbers {
		isProductLine := f.has(n) && !f.lines[n].test
		if !isProductLine || lines[&f.lines[n]] {
			continue
		}
		for m, last := f.statement(n); m <= last; m++ {
			if f.lines[m].section != nil {
				lines[&f.lines[m]] = true
			}
		}
	}
}

// markCalls marks each function whose result the failure shows.
func (p *project) markCalls(t testrun.Test, weight float64) {
	gave := map[*section]bool{}
	var origin *section
	for _, step := range t.Steps {
		for _, call := range step.Calls {
			f := p.byPath[call.Place.Path]
			if f == nil || !f.has(call.Place.Line) {
				continue
			}
			sec := f.lines[call.Place.Line].section
			if sec == nil {
				continue
			}
			isQuoted := isRareValue(call.Result) && hasValue(t.Message, call.Result)
			if isQuoted && !wasGiven(call) {
				gave[sec] = true
				origin = sec // the last such call is the innermost
			}
		}
	}
	for sec := range gave {
		sec.clues[gaveQuoted] += weight
		sec.clues[madeQuoted] += weight * truth(sec == origin)
	}
}

// isRareValue reports whether a value is too rare to be in a message by chance.
func isRareValue(value string) bool {
	isShortLiteral := len(value) > 2 && strings.ContainsAny(value, `'"0123456789`)
	return len(value) > 5 || isShortLiteral
}

func wasGiven(call testrun.Call) bool {
	return slices.ContainsFunc(call.Arguments, func(v testrun.Variable) bool { return v.Value == call.Result })
}
