package python

import (
	"fmt"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// probe only has each function call the helper, which makes the old version from the old text.
func probe(v spec.Versions, first int) (all []spec.Insertion) {
	for i, fn := range v.Funcs {
		statements := fn.New.Node.Kid(syntax.Body).Kids
		if len(statements) > 1 && statements[0].IsBareString() { // the documentation must stay first
			statements = statements[1:]
		}
		if len(statements) == 0 {
			continue
		}
		token := statements[0].Lo
		separator := "; "
		if v.New.StartsLine(token) {
			separator = "\n" + v.New.Indent(token)
		}
		at := v.New.At(token).Offset
		// A process that a test starts has no helper.
		call := fmt.Sprintf(`__import__("sys").__dict__.get("countersign_enter", lambda _: 0)(%d)`, first+i)
		all = append(all, spec.Insertion{Range: syntax.Range{Start: at, End: at}, Text: call + separator})
	}
	return all
}
