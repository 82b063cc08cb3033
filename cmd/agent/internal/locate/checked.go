package locate

import (
	"slices"

	"countersign/cmd/agent/internal/code/syntax"
)

// isChecked reports whether the failure shows just what a function returned. That is
// so if the failing check calls the function, and nothing in the function's file does.
func (e *Evidence) isChecked(sec *section) bool {
	shown := e.account.shown
	hasFailedLine := shown.test != nil && shown.line > 0
	if !hasFailedLine || len(e.account.listed) > 1 {
		return false
	}
	returned := sec.function && sec.clues[onStack] == 0
	if !returned || sec.file.src == nil {
		return false
	}
	f := shown.test.file
	if !f.isCheck(shown.line) || callsIn(sec.file.src.Root, sec.name) != nil {
		return false
	}
	head, _ := f.statement(shown.line)
	return slices.ContainsFunc(callsIn(f.lines[head].statement, sec.name), func(call *syntax.Node) bool {
		compared := call.Parent.Is(syntax.Binary) && call.Parent.Word() == "=="
		isArgument := call.Plays(syntax.Item) && call.Parent.Plays(syntax.Effect)
		isOneOfPair := isArgument && len(call.Parent.KidsIn(syntax.Item)) == 2
		return compared || isOneOfPair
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
