package locate

import (
	"context"
	"slices"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
)

// markFrames marks the stacks of the failing tests. A frame counts for more the
// more stacks hold it, and the nearer it is to where the error was raised.
func (p *project) markFrames(ctx context.Context) {
	failing := testrun.Spread(p.failures, 4*maxFollowedTests)
	each := 1 / float64(len(failing))
	for _, t := range failing {
		depth := 0
		seen := map[*section]bool{}
		for _, frame := range t.Frames {
			f := p.at(ctx, frame)
			if f == nil {
				continue
			}
			if f.lines[frame.Line].test || isTestKit(f.path) {
				continue
			}
			depth++
			f.markFrame(frame.Line, depth, each)
			if sec := f.sectionAt(frame.Line); !seen[sec] {
				seen[sec] = true
				sec.implicated = true
				sec.clues[onStack] += each / float64(depth)
			}
		}
	}
}

func (f *file) markFrame(at, depth int, weight float64) {
	first, last := f.statement(at)
	kind := calling
	if depth == 1 {
		kind = crashed
		if f.raises(first) {
			kind = raised // such a line is seldom the wrong one
		}
	}
	for n := first; n <= last; n++ {
		f.lines[n].clues.add(kind, weight)
	}
	for _, n := range f.assignmentsFor(first) {
		f.lines[n].clues.add(feedsFrame, weight/float64(depth))
	}
}

func (f *file) raises(n int) bool {
	return f.lines[n].hasCode() && f.language.Raises.Has(f.src.At(f.lines[n].code.Lo).Text)
}

// check returns the lines of the statement at line n, and those of the condition
// just above it: an assertion is often an "if" round a complaint.
func (f *file) check(n int) (first, last int) {
	first, last = f.statement(n)
	guard := f.lines[first].parent
	branch := f.lines[first].statement.Enclosing(syntax.If, syntax.Loop, syntax.Function)
	_, guardEnd := f.statement(guard)
	isJustAbove := guard > 0 && guardEnd == first-1
	if isJustAbove && branch.Is(syntax.If) {
		first = guard
	}
	return first, last
}

// assignmentsFor returns the earlier lines of its section that may set a variable which
// the check at line n uses, the nearest first.
func (f *file) assignmentsFor(n int) []int {
	sec := f.lines[n].section
	if sec == nil {
		return nil
	}
	first, last := f.check(n)
	used := map[string]bool{}
	for holder, t := range f.tokens(first, last) {
		// In a test, a line starts with the object that takes the complaint, which is no checked value.
		isAsserter := f.lines[n].test && f.src.StartsLine(holder.Op)
		isVariable := t.Kind == syntax.Ident && !holder.IsCalled()
		isBystander := isAsserter || f.language.Receivers.Has(t.Text)
		if isVariable && !isBystander {
			used[t.Text] = true
		}
	}
	var found []int
	for m := first - 1; m > sec.line; m-- {
		for holder, t := range f.tokens(m, m) {
			if used[t.Text] && isChanged(holder) {
				found = append(found, m)
				// Earlier values do not matter once a statement is sure to replace them.
				alwaysAssigns := holder.IsWritten() && f.lines[m].parent <= f.lines[first].parent
				used[t.Text] = !alwaysAssigns || f.readsOwnTarget(m, holder)
				break
			}
		}
	}
	return found
}

// readsOwnTarget reports whether the statement at line n builds on the value that it replaces.
func (f *file) readsOwnTarget(n int, target *syntax.Node) bool {
	names := f.namesOn(f.statement(n))
	uses := len(names) - len(slices.DeleteFunc(names, func(name string) bool { return name == target.Word() }))
	isCompound := target.Parent.Is(syntax.Assign) && target.Parent.Word() != "="
	return uses > 1 || isCompound
}

// isChanged reports whether a name is assigned to, in whole or in part, or has
// a method called for its effect, or is being defined.
func isChanged(name *syntax.Node) bool {
	if name.Plays(syntax.Key) && name.Parent.Is(syntax.Class, syntax.Function) {
		return true
	}
	for name.Plays(syntax.Subject) && !name.IsWritten() {
		name = name.Parent
	}
	calledForEffect := name.Is(syntax.Call) && name.Plays(syntax.Effect)
	return name.IsWritten() || calledForEffect
}

// markBuilders marks what makes the objects whose methods are on the stack. A method
// often fails on a state that was wrong from the start.
func (p *project) markBuilders() {
	owners := map[string]bool{}
	for sec := range p.sections {
		if sec.clues[onStack] > 0 && sec.owner != "" {
			owners[sec.owner] = true
		}
	}
	for sec := range p.sections {
		if sec.function && sec.clues[onStack] == 0 {
			sec.clues[buildsOwner] = truth(slices.ContainsFunc(sec.mayBuild(), func(name string) bool { return owners[name] }))
		}
	}
}

// mayBuild returns a constructor's type, or the names in a plain function's first line.
func (sec *section) mayBuild() []string {
	switch {
	case sec.file.language.Constructors.Has(sec.name):
		return []string{sec.owner}
	case sec.owner == "":
		return sec.file.namesOn(sec.line, sec.line)
	}
	return nil
}
