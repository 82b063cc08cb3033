package schemata

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/worker"
)

// A region is whole statements of one block, on lines of their own. It is written
// out once as it is, and once for each of its edits.
type region struct {
	first, last int // lines
	function    *syntax.Node
	edits       []int
}

// regionOf returns the smallest region that holds a hunk, or nil if no function's body
// does. For a function that wide accepts, the region is the whole body.
func regionOf(f *syntax.File, h worker.Hunk, declares spec.Phrases, wide func(function *syntax.Node) bool) *region {
	token := f.OnLine(h.Line).Lo
	insertsStatement := h.Count == 0 && !f.NodeAt(token).IsExpression()
	if insertsStatement && f.Is(token, "}", "case", "default") {
		token-- // the new statement goes at the end of a block
	}
	function := outermostFunction(f.NodeAt(token))
	body := function.Kid(syntax.Body)
	isEmpty := body == nil || len(body.Kids) == 0
	if isEmpty || !f.StartsLine(body.Lo+1) {
		return nil
	}
	for st := f.NodeAt(token); st != function; st = st.Parent {
		if !isSwitchable(f, st) {
			continue
		}
		if wide(function) && st.Parent.Parent != function {
			continue
		}
		siblings := st.Parent.Kids
		from := slices.Index(siblings, st)
		to := slices.IndexFunc(siblings[from:], func(n *syntax.Node) bool { return n.EndLine() >= h.Line+h.Count-1 })
		if to < 0 || st.Line() > h.Line {
			continue
		}
		to += from
		// A name is of no use outside the branch that declares it.
		declaresName := declares.In(h.Text) || slices.ContainsFunc(siblings[from:to+1], isDeclaration)
		if wide(function) || declaresName {
			to = len(siblings) - 1
		}
		if wide(function) {
			from = 0
		}
		if f.StartsLine(siblings[from].Lo) && f.StartsLine(siblings[to].Hi) {
			return &region{first: siblings[from].Line(), last: siblings[to].EndLine(), function: function}
		}
	}
	return nil
}

func outermostFunction(n *syntax.Node) (function *syntax.Node) {
	for ; n != nil; n = n.Parent {
		if n.Is(syntax.Function) {
			function = n
		}
	}
	return function
}

// isSwitchable reports whether a branch may stand in place of a statement.
func isSwitchable(f *syntax.File, st *syntax.Node) bool {
	if !st.IsStatement() || st.Is(syntax.Case) {
		return false
	}
	if !st.Enclosing(syntax.Function, syntax.Class).Is(syntax.Function) {
		return false
	}
	block := st.Parent
	inBraces := f.Is(block.Lo, "{") && block.Lo < st.Lo
	inCase := block.Parent.Is(syntax.Case) && f.Is(block.Lo-1, ":")
	return inBraces || inCase
}

func isDeclaration(st *syntax.Node) bool {
	if st.Is(syntax.Simple) {
		return st.Kid(syntax.None).Is(syntax.Declaration, syntax.Class)
	}
	return st.Is(syntax.Class, syntax.Function, syntax.Import)
}

func (r *region) hasSameLines(other *region) bool {
	return r.first == other.first && r.last == other.last
}

// nest sorts regions, outer ones first. It widens those that overlap in part, and
// joins those that are the same.
func nest(regions []*region) []*region {
	for widened := true; widened; {
		widened = false
		slices.SortStableFunc(regions, func(a, b *region) int {
			if a.first != b.first {
				return a.first - b.first
			}
			return b.last - a.last
		})
		for i, outer := range regions {
			for _, inner := range regions[i+1:] {
				if inner.first <= outer.last && inner.last > outer.last {
					outer.last = inner.last
					widened = true
				}
			}
		}
	}
	var joined []*region
	for _, r := range regions {
		if n := len(joined) - 1; n < 0 || !joined[n].hasSameLines(r) {
			joined = append(joined, r)
		} else if !slices.Contains(joined[n].edits, r.edits[0]) {
			joined[n].edits = append(joined[n].edits, r.edits...)
		}
	}
	return joined
}

// An origin is where a line of the written file comes from.
type origin struct {
	edit     int // 0 for a line of no edit
	function *syntax.Node
}

// A writer writes a file with its regions behind switches.
type writer struct {
	*Compiler
	file    *syntax.File
	lines   []string
	edits   map[int]worker.Edit
	regions []*region // not yet written

	text     strings.Builder
	origins  []origin // by line, from 0
	prepared []*syntax.Node
}

func (w *writer) add(text string, from origin) {
	w.text.WriteString(text)
	for range strings.Count(text, "\n") {
		w.origins = append(w.origins, from)
	}
}

// write writes some of the file's lines, with the regions among them.
func (w *writer) write(first, last int) {
	for n := first; n <= last; n++ {
		if len(w.regions) > 0 && w.regions[0].first == n {
			r := w.regions[0]
			w.regions = w.regions[1:]
			w.writeRegion(r)
			n = r.last
			continue
		}
		function := outermostFunction(w.file.NodeAt(w.file.OnLine(n).Lo))
		w.add(w.lines[n-1], origin{function: function})
		if slices.Contains(w.prepared, function) && function.Kid(syntax.Body).Line() == n {
			w.add(w.Preamble, origin{function: function})
		}
	}
}

func (w *writer) writeRegion(r *region) {
	opening, branches, ending := w.Switch(r.edits)
	w.add(opening+"\n", origin{function: r.function})
	w.write(r.first, r.last)
	for i, edit := range r.edits {
		w.add(branches[i]+"\n", origin{edit, r.function})
		w.add(w.exposed(w.edits[edit]).Apply(w.lines, r.first, r.last), origin{edit, r.function})
	}
	w.add(ending+"\n", origin{function: r.function})
}

func (w *writer) exposed(edit worker.Edit) worker.Edit {
	if w.Expose != nil {
		edit.Hunks = slices.Clone(edit.Hunks)
		for i, h := range edit.Hunks {
			edit.Hunks[i].Text = w.Expose(h.Text, w.file.NodeAt(w.file.OnLine(h.Line).Lo))
		}
	}
	return edit
}
