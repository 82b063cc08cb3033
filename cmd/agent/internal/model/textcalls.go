package model

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// maxStarts bounds the work on a reply that is full of braces.
const maxStarts = 200

// recoverCalls finds the tool calls that a model left in its text, as JSON or as
// XML, and returns the text without them.
func recoverCalls(text string, offered []Spec) (rest string, calls []Call) {
	var kept strings.Builder
	for range maxStarts {
		i := strings.IndexAny(text, "{<")
		for i >= 0 && !strings.HasPrefix(text[i:], "<function=") && !strings.HasPrefix(strings.TrimLeft(text[i:], "{ \r\n\t"), `"`) {
			kept.WriteString(text[:i+1])
			text = text[i+1:]
			i = strings.IndexAny(text, "{<")
		}
		if i < 0 {
			break
		}
		parse := jsonCall
		if text[i] == '<' {
			parse = xmlCall
		}
		call, n := parse(text[i:])
		// A call stands on its own. One that follows code on its line is a
		// literal in that code.
		line := kept.String() + text[:i]
		line = strings.TrimSpace(line[strings.LastIndexByte(line, '\n')+1:])
		// Data that an answer quotes can have a name and "parameters" too.
		data := text[i] == '{' && !strings.Contains(text[i:i+n], `"arguments"`) && !slices.ContainsFunc(offered, func(s Spec) bool { return s.Name == call.Name })
		if n == 0 || data || strings.HasSuffix(line, "=") || strings.HasSuffix(line, "(") || strings.HasSuffix(line, "return") {
			kept.WriteString(text[:i+1])
			text = text[i+1:]
			continue
		}
		kept.WriteString(text[:i] + "\x00")
		text, calls = text[i+n:], append(calls, call)
	}
	rest = kept.String() + text
	if calls == nil {
		return rest, nil
	}
	return withoutWrappers(rest), calls
}

// withoutWrappers drops the tags and fences round the NULs that stand for calls.
func withoutWrappers(text string) string {
	parts := strings.Split(text, "\x00")
	for i, part := range parts {
		for before := ""; before != part; {
			before, part = part, strings.TrimSpace(part)
			for _, wrapper := range []string{"<tool_call>", "</tool_call>", "<tools>", "</tools>", "```json", "```xml", "```", "[", "]", ","} {
				if i > 0 {
					part = strings.TrimPrefix(part, wrapper)
				}
				if i < len(parts)-1 {
					part = strings.TrimSuffix(part, wrapper)
				}
			}
		}
		parts[i] = part
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

// jsonCall reads {"name": …, "arguments": …} from the start of text, and
// returns its length, or 0.
func jsonCall(text string) (Call, int) {
	value, n := leadingJSON(text)
	var call struct {
		Name                            string
		Arguments, Parameters, Function json.RawMessage
	}
	if n == 0 || json.Unmarshal(value, &call) != nil {
		return Call{}, 0
	}
	if inner, size := jsonCall(string(call.Function)); size > 0 {
		return inner, n
	}
	args := cmp.Or(string(call.Arguments), string(call.Parameters))
	// A small model may echo a tool's schema, which has the same keys.
	var schema struct{ Properties json.RawMessage }
	if call.Name == "" || args == "" || json.Unmarshal([]byte(args), &schema) == nil && schema.Properties != nil {
		return Call{}, 0
	}
	return Call{Name: call.Name, Arguments: arguments([]byte(args))}, n
}

// leadingJSON returns the JSON object or list at the start of text and its
// length, or 0. It accepts raw newlines and tabs in strings, which small models
// write when a string holds code.
func leadingJSON(text string) (json.RawMessage, int) {
	var value []byte
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		c := text[i]
		if escape := strings.IndexByte("\n\r\t", c); quoted && escape >= 0 {
			value = append(value, '\\', "nrt"[escape])
			continue
		}
		value = append(value, c)
		switch {
		case quoted && c == '\\' && i+1 < len(text):
			i++
			value = append(value, text[i])
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
		if depth <= 0 {
			if !json.Valid(value) {
				break
			}
			return value, i + 1
		}
	}
	return nil, 0
}

// xmlCall reads <function=NAME><parameter=KEY>VALUE</parameter></function> from
// the start of text, and returns its length, or 0.
func xmlCall(text string) (Call, int) {
	whole, _, closed := strings.Cut(text, "</function>")
	name, body, named := strings.Cut(strings.TrimPrefix(whole, "<function="), ">")
	if !closed || !named {
		return Call{}, 0
	}
	args := map[string]string{}
	for _, parameter := range strings.Split(body, "<parameter=")[1:] {
		key, value, _ := strings.Cut(parameter, ">")
		value, _, _ = strings.Cut(value, "</parameter>")
		args[key] = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
	}
	raw, _ := json.Marshal(args) // strings always encode
	if len(args) == 0 {
		raw = arguments([]byte(body))
	}
	return Call{Name: strings.TrimSpace(name), Arguments: raw}, len(whole) + len("</function>")
}
