package model

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The keys under which models write a call's parts in JSON.
var (
	nameKeys     = []string{"name", "tool", "tool_name", "function", "action"}
	argumentKeys = []string{"arguments", "parameters", "args", "params", "input", "tool_input", "action_input"}
)

type object = map[string]json.RawMessage

// jsonCall reads {"name": …, "arguments": …}, under any of the usual keys.
func (f *callFinder) jsonCall(text string) (Call, int) {
	value, n := leadingJSON(text)
	var fields, inner object
	if json.Unmarshal(value, &fields) != nil {
		return Call{}, n
	}
	if json.Unmarshal(fields["function"], &inner) == nil && inner != nil {
		fields = inner
	}
	// Data that an answer quotes can have a name and "parameters" too, so only
	// "arguments" makes a call of a tool that does not exist.
	hasArguments := fields["arguments"] != nil
	var name string
	if json.Unmarshal(take(fields, nameKeys), &name) != nil {
		return Call{}, n
	}
	name = strings.TrimPrefix(name, "functions.")
	if !hasArguments && !slices.Contains(f.tools, name) {
		return Call{}, n
	}
	args := take(fields, argumentKeys)
	if args == nil {
		args, _ = json.Marshal(fields) // the arguments stand beside the name
	}
	// A small model may echo a tool's schema, which has the same keys.
	var schema struct{ Properties json.RawMessage }
	if json.Unmarshal(args, &schema) == nil && schema.Properties != nil {
		return Call{}, n
	}
	return Call{Name: name, Arguments: arguments(args)}, n
}

// take removes and returns the value of the first key that fields has.
func take(fields object, keys []string) json.RawMessage {
	for _, key := range keys {
		if value, ok := fields[key]; ok {
			delete(fields, key)
			return value
		}
	}
	return nil
}

// leadingJSON returns the JSON object or list at the start of text, or nil, and
// how many bytes it read. It accepts raw newlines and tabs in strings, which
// small models write when a string holds code.
func leadingJSON(text string) (json.RawMessage, int) {
	var value []byte
	depth := 0
	quoted := false
	for i := 0; i < len(text); i++ {
		c := text[i]
		if escape := strings.IndexByte("\n\r\t", c); quoted && escape >= 0 {
			value = append(value, '\\', "nrt"[escape])
			continue
		}
		value = append(value, c)
		startsEscape := quoted && c == '\\'
		switch {
		case startsEscape && i+1 < len(text):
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
		if depth > 0 {
			continue
		}
		if !json.Valid(value) {
			value = nil
		}
		return value, i + 1
	}
	return nil, len(text)
}

// xmlCall reads <function=NAME><parameter=KEY>VALUE</parameter></function>, or the
// same with <invoke name="NAME"> and <parameter name="KEY">.
func xmlCall(text string) (Call, int) {
	closeTag := "</function>"
	if strings.HasPrefix(text, "<invoke") {
		closeTag = "</invoke>"
	}
	whole, _, closed := strings.Cut(text, closeTag)
	tag, body, named := strings.Cut(whole, ">")
	if !closed || !named {
		return Call{}, len(whole)
	}
	args := map[string]string{}
	for _, parameter := range strings.Split(body, "<parameter")[1:] {
		key, value, _ := strings.Cut(parameter, ">")
		value, _, _ = strings.Cut(value, "</parameter>")
		args[nameIn(key)] = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
	}
	raw, _ := json.Marshal(args) // strings always encode
	if len(args) == 0 {
		raw = arguments([]byte(body))
	}
	return Call{Name: nameIn(tag), Arguments: raw}, len(whole) + len(closeTag)
}

func nameIn(tag string) string {
	_, name, _ := strings.Cut(tag, "=")
	return strings.Trim(name, `"'`+blanks)
}

var (
	// As in: name( and name[ARGS]. The groups are the name and the parenthesis, if there is one.
	callHead = regexp.MustCompile(`^(\w+)(?:\[ARGS\])?\s*(\(?)\s*`)
	// As in: key="text", key=3 and key=true. The groups are the key and the value with its quotes.
	keyword = regexp.MustCompile(`^(?s)(\w+)\s*=\s*(""".*?"""|'''.*?'''|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\d+|(?i:true|false))\s*,?\s*`)
)

// namedCall reads a tool's name and then its arguments: NAME{…}, NAME[ARGS]{…},
// NAME({…}) or NAME(KEY="VALUE", …).
func (f *callFinder) namedCall(text string) (Call, int) {
	head := callHead.FindStringSubmatch(text)
	if head == nil {
		return Call{}, 0
	}
	name := head[1]
	bracketed := head[2] != ""
	read := len(head[0])
	var args json.RawMessage
	var n int
	switch {
	case !slices.Contains(f.tools, name):
	case strings.HasPrefix(text[read:], "{"):
		args, n = leadingJSON(text[read:])
	case bracketed:
		args, n = keywordArguments(text[read:])
	}
	read += n
	isUnclosed := bracketed && !strings.HasPrefix(text[read:], ")")
	if args == nil || isUnclosed {
		return Call{}, read
	}
	if bracketed {
		read++
	}
	// A sentence that starts with a call only speaks of it.
	rest := strings.TrimLeft(text[read:], " \t")
	if rest != "" && strings.IndexByte("\r\n[],;<", rest[0]) < 0 {
		return Call{}, read
	}
	return Call{Name: name, Arguments: args}, read
}

// keywordArguments reads KEY=LITERAL pairs up to a closing bracket.
func keywordArguments(text string) (json.RawMessage, int) {
	args := map[string]string{}
	read := 0
	for !strings.HasPrefix(text[read:], ")") {
		pair := keyword.FindStringSubmatch(text[read:])
		if pair == nil {
			return nil, len(text) // the search for a closing quote may have read it all
		}
		args[pair[1]] = unquote(pair[2])
		read += len(pair[0])
	}
	raw, _ := json.Marshal(args) // strings always encode
	return raw, read
}

// unquote returns a literal's value as text, which the tools accept for any kind.
func unquote(literal string) string {
	quotes := 1
	switch {
	case literal[0] != '"' && literal[0] != '\'':
		return strings.ToLower(literal)
	case len(literal) >= 6 && literal[1] == literal[0]:
		quotes = 3
	}
	var value strings.Builder
	for rest := literal[quotes : len(literal)-quotes]; rest != ""; {
		r, _, tail, err := strconv.UnquoteChar(rest, 0)
		switch {
		case strings.HasPrefix(rest, `\"`), strings.HasPrefix(rest, `\'`):
			r, tail = rune(rest[1]), rest[2:]
		case err != nil:
			r, tail = rune(rest[0]), rest[1:] // an unknown escape keeps its backslash
		}
		value.WriteRune(r)
		rest = tail
	}
	return value.String()
}
