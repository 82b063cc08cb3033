package model

import (
	"slices"
	"strings"
)

// callWrappers are the tags, fences and punctuation that models put round calls.
var callWrappers = []string{
	"<tool_call>", "</tool_call>", "<tools>", "</tools>", "<function_calls>", "</function_calls>", "[TOOL_CALLS]", "<|python_tag|>",
	"```json", "```xml", "```tool_code", "```tool_call", "```", "[", "]", ",", ";",
}

// A callFinder looks for the tool calls that a model left in its text.
type callFinder struct {
	tools []string // the names that exist
	// budget is the bytes that failed parses may still read. Without it, text full
	// of open braces would be read to its end from each brace.
	budget int
}

// recoverCalls returns the calls in text, and the text without them.
func recoverCalls(text string, tools []string) (rest string, calls []Call) {
	f := callFinder{tools: tools, budget: 16*len(text) + 1<<16}
	var between []string
	lastCallEnd := 0
	fenced := false
	for i := 0; i < len(text); {
		startsLine := i == 0 || text[i-1] == '\n'
		if startsLine && strings.HasPrefix(text[i:], "```") {
			if n := f.codeBlock(text[i:]); !fenced && n > 0 {
				i += n
				continue
			}
			fenced = !fenced
		}
		call, n := f.call(text[:i], text[i:])
		if n == 0 {
			i++
			continue
		}
		between = append(between, text[lastCallEnd:i])
		calls = append(calls, call)
		i += n
		lastCallEnd = i
	}
	if calls == nil {
		return text, nil
	}
	return withoutWrappers(append(between, text[lastCallEnd:])), calls
}

// codeBlock returns the length of the fenced block that text starts with, if it
// holds code. What looks like a call there is part of that code.
func (f *callFinder) codeBlock(text string) int {
	block, _, closed := strings.Cut(text, "\n```")
	fence, body, _ := strings.Cut(block, "\n")
	if !closed || strings.TrimSpace(fence) == "```json" {
		return 0
	}
	if _, n := f.call("", trimWrappers(body, strings.TrimPrefix)); n > 0 {
		return 0
	}
	return len(block) + len("\n```")
}

// call reads a call from the start of text, and returns its length, or 0.
func (f *callFinder) call(before, text string) (Call, int) {
	parse := f.parserFor(before, text)
	if parse == nil || f.budget < 0 {
		return Call{}, 0
	}
	// A call stands on its own. One that follows code on its line is a literal in
	// that code.
	line := strings.TrimRight(before, " \t")
	endsLine := func(code string) bool { return strings.HasSuffix(line, code) }
	if slices.ContainsFunc([]string{"=", "(", "return"}, endsLine) {
		return Call{}, 0
	}
	call, read := parse(text)
	if call.Name == "" {
		f.budget -= read
		return Call{}, 0
	}
	return call, read
}

// A callParser reads one form of call from the start of text. It returns a call
// with no name if there is none, and either way how many bytes it read.
type callParser func(text string) (call Call, read int)

func (f *callFinder) parserFor(before, text string) callParser {
	switch {
	case strings.HasPrefix(text, "{") && strings.HasPrefix(strings.TrimLeft(text[1:], blanks), `"`):
		return f.jsonCall
	case strings.HasPrefix(text, "<function="), strings.HasPrefix(text, "<invoke name="):
		return xmlCall
	case !slices.ContainsFunc(f.tools, func(name string) bool { return strings.HasPrefix(text, name) }):
		return nil
	case before == "", strings.IndexByte("\n[]>", before[len(before)-1]) >= 0, strings.HasSuffix(before, "), "):
		return f.namedCall
	}
	return nil
}

// withoutWrappers joins the texts between calls.
func withoutWrappers(parts []string) string {
	for i := range parts {
		if i > 0 {
			parts[i] = trimWrappers(parts[i], strings.TrimPrefix)
		}
		if i < len(parts)-1 {
			parts[i] = trimWrappers(parts[i], strings.TrimSuffix)
		}
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

func trimWrappers(text string, trim func(text, wrapper string) string) string {
	for size := -1; size != len(text); {
		size = len(text)
		text = strings.TrimSpace(text)
		for _, wrapper := range callWrappers {
			text = trim(text, wrapper)
		}
	}
	return text
}
