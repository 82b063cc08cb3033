package locate

import (
	"context"
	"slices"

	"countersign/cmd/agent/internal/syntax"
)

// markFrames marks the stacks of the failing tests. A frame counts for more the
// more stacks hold it, and the nearer it is to where the error was raised.
func (p *project) markFrames(ctx context.Context) {
	failing := spread(p.failures, 4*maxFollowedTests)
	each := 1 / float64(len(failing))
	for _, t := range failing {
		depth := 0
		seen := map[*unit]bool{}
		for _, frame := range t.Frames {
			f := p.at(ctx, frame)
			if f == nil || f.lines[frame.Line].test {
				continue
			}
			depth++
			f.markFrame(frame.Line, depth, each)
			if u := f.unitAt(frame.Line); !seen[u] {
				seen[u], u.implicated = true, true
				u.clues[onStack] += each / float64(depth)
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
	for _, n := range f.feeders(first) {
		f.lines[n].clues.add(feedsFrame, weight/float64(depth))
	}
}

func (f *file) raises(n int) bool {
	return f.lines[n].end > 0 && f.code.Is(f.lines[n].first, "raise", "throw", "panic", "unreachable")
}

// check returns the lines of the statement at line n, and those of the condition
// just above it: an assertion is often an "if" round a complaint.
func (f *file) check(n int) (first, last int) {
	first, last = f.statement(n)
	guard := f.lines[first].parent
	if _, end := f.statement(guard); guard > 0 && end == first-1 && f.code.Is(f.lines[guard].first, "if", "elif", "}") {
		first = guard
	}
	return first, last
}

// feeders returns the earlier lines of its unit that may set a variable which
// the check at line n uses, the nearest first.
func (f *file) feeders(n int) []int {
	u := f.lines[n].unit
	if u == nil {
		return nil
	}
	first, last := f.check(n)
	used := map[string]bool{}
	for i, t := range f.tokens(first, last) {
		asserter := f.lines[n].test && f.code.StartsLine(i) // as in t.Errorf
		used[t.Text] = used[t.Text] || t.Kind == syntax.Ident && !f.code.Is(i+1, "(") && !asserter
	}
	delete(used, "self")
	var found []int
	for m := first - 1; m > u.line; m-- {
		if slices.ContainsFunc(f.targets(m), func(name string) bool { return used[name] }) {
			found = append(found, m)
		}
	}
	return found
}

// targets returns the names that line n assigns to, or calls a method of.
func (f *file) targets(n int) []string {
	var names []string
	for i, t := range f.tokens(n, n) {
		switch {
		case t.Kind == syntax.Ident:
			names = append(names, t.Text)
		case f.code.Is(i, "=", ":=", "+=", "-=", "*=", "|=", "++", "--", "in", "of"):
			return names
		case f.code.Is(i, "(") && f.code.Is(i-2, ".") && f.code.Is(f.lines[n].first+1, "."):
			return names
		}
	}
	return nil
}
