package locate

import (
	"slices"

	"countersign/cmd/agent/internal/code/syntax"
)

// isChecked reports whether the failure compares what a function returned, as it
// came: the failing check calls it, and nothing else does.
func (e *Evidence) isChecked(sec *section) bool {
	shown := e.account.shown
	if shown.test == nil || shown.line == 0 || !sec.function || sec.clues[onStack] > 0 || len(e.account.listed) > 1 {
		return false
	}
	f := shown.test.file
	head, _ := f.statement(shown.line)
	if !f.isCheck(shown.line) || sec.file.src == nil || callsIn(sec.file.src.Root, sec.name) != nil {
		return false
	}
	return slices.ContainsFunc(callsIn(f.lines[head].statement, sec.name), func(call *syntax.Node) bool {
		compared := call.Parent.Is(syntax.Binary) && call.Parent.Word() == "=="
		isArgument := call.Plays(syntax.Item) && call.Parent.Plays(syntax.Effect) && len(call.Parent.KidsIn(syntax.Item)) == 2
		return compared || isArgument
	})
}

func callsIn(code *syntax.Node, name string) (calls []*syntax.Node) {
	for n := range code.Walk {
		if n.Is(syntax.Call) && n.Kid(syntax.Subject).Word() == name {
			calls = append(calls, n)
		}
	}
	return calls
}
