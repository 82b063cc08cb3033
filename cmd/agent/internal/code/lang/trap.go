package lang

import (
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
)

// TrapChanged returns the old text of a file, with a trap at the start of each function
// that differs in the new text. A trap is a statement that ends the process, so tests
// that still pass run none of those functions. The result is not ok if anything but the
// bodies of functions differs.
func TrapChanged(path, oldText, newText string, exitCode int) (trapped string, ok bool) {
	language := Of(path)
	if language == nil {
		return "", false
	}
	oldBodies := outerBodies(Parse(path, oldText))
	newBodies := outerBodies(Parse(path, newText))
	if !slices.Equal(around(oldText, oldBodies), around(newText, newBodies)) {
		return "", false
	}
	trap := strings.ReplaceAll(language.Trap, "$", strconv.Itoa(exitCode))
	trapped = oldText
	for i, body := range slices.Backward(oldBodies) {
		if oldText[body.Start:body.End] == newText[newBodies[i].Start:newBodies[i].End] {
			continue
		}
		at := body.Start
		statement := trap
		if language.Grammar.Indented {
			statement += separatorAt(oldText, at)
		} else {
			at += len("{")
		}
		trapped = trapped[:at] + statement + trapped[at:]
	}
	return trapped, true
}

// outerBodies returns where the blocks of the outermost functions are, in order.
func outerBodies(f *syntax.File) (bodies []syntax.Range) {
	end := 0
	for _, fn := range f.Funcs {
		body := fn.Node.Kid(syntax.Body)
		if !body.Is(syntax.Block) || body.Size() == 0 {
			continue
		}
		first := body.Lo
		if f.Grammar.Indented && len(body.Kids) > 0 {
			first = body.Kids[0].Lo
		} else if f.At(first).Text != "{" {
			continue
		}
		if start := f.At(first).Offset; start >= end {
			end = f.At(body.Hi - 1).End()
			bodies = append(bodies, syntax.Range{Start: start, End: end})
		}
	}
	return bodies
}

// around returns the pieces of text that lie between the ranges.
func around(text string, ranges []syntax.Range) (pieces []string) {
	from := 0
	for _, r := range ranges {
		pieces = append(pieces, text[from:r.Start])
		from = r.End
	}
	return append(pieces, text[from:])
}

// separatorAt returns what must follow a new statement that is put before the one at an
// offset, in a language whose blocks are indented.
func separatorAt(text string, offset int) string {
	lead := text[strings.LastIndexByte(text[:offset], '\n')+1 : offset]
	if strings.TrimSpace(lead) == "" {
		return "\n" + lead
	}
	return "; "
}
