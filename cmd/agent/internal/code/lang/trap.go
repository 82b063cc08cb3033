package lang

import (
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
)

// TrapChanged returns the old text of a file, with a statement that ends the process at the
// start of each function that differs in the new text. Tests that pass with it run none of
// those. It is not ok if anything but the bodies of functions differs.
func TrapChanged(path, oldText, newText string, exitCode int) (trapped string, ok bool) {
	language := Of(path)
	if language == nil {
		return "", false
	}
	before, after := Parse(path, oldText), Parse(path, newText)
	oldBodies, newBodies := outerBodies(before), outerBodies(after)
	if !slices.Equal(around(oldText, oldBodies), around(newText, newBodies)) {
		return "", false
	}
	trapped = oldText
	for i, body := range slices.Backward(oldBodies) {
		if oldText[body.Start:body.End] == newText[newBodies[i].Start:newBodies[i].End] {
			continue
		}
		at, statement := body.Start+len("{"), strings.ReplaceAll(language.Trap, "$", strconv.Itoa(exitCode))
		if language.Grammar.Indented {
			at, statement = body.Start, statement+separatorAt(oldText, body.Start)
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
		pieces, from = append(pieces, text[from:r.Start]), r.End
	}
	return append(pieces, text[from:])
}

// separatorAt returns what parts a new statement from the one at an offset, where blocks are indented.
func separatorAt(text string, offset int) string {
	lead := text[strings.LastIndexByte(text[:offset], '\n')+1 : offset]
	if strings.TrimSpace(lead) == "" {
		return "\n" + lead
	}
	return "; "
}
