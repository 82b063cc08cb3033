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
			if f == nil || f.lines[frame.Line].test || isTestKit(f.path) {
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
	if _, end := f.statement(guard); guard > 0 && end == first-1 && branch.Is(syntax.If) {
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
		asserter := f.lines[n].test && f.src.StartsLine(holder.Op) // the object that a test complains to
		if t.Kind == syntax.Ident && !holder.IsCalled() && !asserter && !f.language.Receivers.Has(t.Text) {
			used[t.Text] = true
		}
	}
	var found []int
	for m := first - 1; m > sec.line; m-- {
		for holder, t := range f.tokens(m, m) {
			if used[t.Text] && isChanged(holder) {
				found = append(found, m)
				// What was set before this is of no account, unless this may be skipped or uses it.
				used[t.Text] = !holder.IsWritten() || f.lines[m].parent > f.lines[first].parent || f.readsOwnTarget(m, holder)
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
	return uses > 1 || target.Parent.Is(syntax.Assign) && target.Parent.Word() != "="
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
	return name.IsWritten() || name.Is(syntax.Call) && name.Plays(syntax.Effect)
}
