package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/draft/advice"
	"countersign/internal/audit"
	"countersign/internal/safetext"
)

// The JSON types of arguments.
const (
	text    = "string"
	integer = "integer"
	boolean = "boolean"
	list    = "array"
)

// A param is one argument of a tool. Limits belong in its description, since
// servers drop them from a schema.
type param struct {
	name, kind, description string
	optional                bool
	content                 bool // it may quote a file, so it is logged as a hash
	choices                 []string
	items                   []param  // the fields of a list's objects; nil for a list of strings
	neededUnless            []string // it is needed unless the call has one of these
	forDrafts               bool     // an engine's model is not offered it
}

// isNeeded reports whether a call with these arguments must have this one too.
func (p param) isNeeded(given map[string]any) bool {
	if p.neededUnless == nil {
		return !p.optional
	}
	return !slices.ContainsFunc(p.neededUnless, func(other string) bool { return given[other] != nil && fmt.Sprint(given[other]) != "false" })
}

// allows reports whether a value is among the param's choices, if it has any.
func (p param) allows(value any) bool {
	if p.choices == nil || value == "" {
		return true
	}
	return slices.Contains(p.choices, value.(string))
}

// schema returns the JSON schema of params, with them in their order.
func schema(params []param) json.RawMessage {
	var properties []string
	required := []string{}
	for _, p := range params {
		property, _ := json.Marshal(struct {
			Type        string          `json:"type"`
			Description string          `json:"description,omitempty"`
			Enum        []string        `json:"enum,omitempty"`
			Items       json.RawMessage `json:"items,omitempty"`
		}{p.kind, p.description, p.choices, p.itemSchema()})
		properties = append(properties, fmt.Sprintf("%q:%s", p.name, property))
		if !p.optional {
			required = append(required, p.name)
		}
	}
	list, _ := json.Marshal(required)
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s}`, strings.Join(properties, ","), list)
}

func (p param) itemSchema() json.RawMessage {
	switch {
	case p.kind != list:
		return nil
	case p.items == nil:
		return json.RawMessage(`{"type":"string"}`)
	}
	return schema(p.items)
}

// args are a call's checked arguments. One that is absent reads as zero.
type args map[string]any

func (a args) text(name string) string {
	s, _ := a[name].(string)
	return s
}

func (a args) number(name string) int {
	n, _ := a[name].(int)
	return n
}

func (a args) flag(name string) bool {
	b, _ := a[name].(bool)
	return b
}

func (a args) list(name string) []args {
	items, _ := a[name].([]args)
	return items
}

// parse checks raw against the tool's params. Null stands for an absent value.
func parse(t tool, raw json.RawMessage) (args, error) {
	var names []string
	for _, p := range t.params {
		name := p.name
		if p.optional {
			name += " (optional)"
		}
		names = append(names, name)
	}
	usage := fmt.Sprintf("call %s with %s", t.name, strings.Join(names, ", "))
	given, err := byOwnNames(t.params, raw)
	if err != nil {
		return nil, advice.With(err, "%s", usage)
	}
	checked := args{}
	for _, p := range t.params {
		switch {
		case given[p.name] != nil:
			if checked[p.name], err = p.check(given[p.name], usage); err != nil {
				return nil, err
			}
		case p.isNeeded(given):
			return nil, advice.With(fmt.Errorf("%s is missing or null", p.name), "%s", usage)
		}
	}
	return checked, nil
}

func (p param) check(given any, usage string) (any, error) {
	if p.kind == list {
		return p.checkList(given)
	}
	value, ok := convert(given, p.kind)
	switch {
	case !ok:
		want := map[string]string{text: "a string", integer: "a whole number, 0 or more", boolean: "true or false"}
		return nil, advice.With(fmt.Errorf("%s must be %s", p.name, want[p.kind]), "%s", usage)
	case !p.allows(value):
		return nil, advice.With(fmt.Errorf("%s cannot be %q", p.name, safetext.Cut(value.(string), 60)), "it is one of: %s", strings.Join(p.choices, ", "))
	}
	return value, nil
}

// checkList also takes a list that was sent as one string.
func (p param) checkList(given any) (checked []args, err error) {
	raw, _ := json.Marshal(given) // it has just been read from JSON
	if inner, isString := given.(string); isString {
		raw = []byte(inner)
	}
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil || len(items) > maxEdits {
		return nil, fmt.Errorf("%s must be a list of at most %d objects", p.name, maxEdits)
	}
	for i, item := range items {
		one, err := parse(tool{name: "each", params: p.items}, item)
		if err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", p.name, i, err)
		}
		checked = append(checked, one)
	}
	return checked, nil
}

// byOwnNames returns the arguments under the names of their parameters.
func byOwnNames(params []param, raw json.RawMessage) (map[string]any, error) {
	var sent map[string]any
	if len(raw) > 0 && json.Unmarshal(raw, &sent) != nil {
		return nil, errors.New("the arguments are not a JSON object")
	}
	given := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(sent)) {
		own := paramFor(params, name)
		switch {
		case own == "":
			return nil, fmt.Errorf("there is no argument %q", safetext.Cut(name, 60))
		case sent[name] == nil:
		case given[own] != nil && !reflect.DeepEqual(given[own], sent[name]):
			return nil, fmt.Errorf("%s is given twice, under different names", own)
		default:
			given[own] = sent[name]
		}
	}
	return given, nil
}

// convert also takes "10" and "true", which small models send for 10 and true.
func convert(value any, kind string) (any, bool) {
	switch kind {
	case integer:
		n, err := strconv.ParseFloat(fmt.Sprint(value), 64)
		isWhole := err == nil && n == math.Trunc(n)
		isInRange := 0 <= n && n <= math.MaxInt32
		return int(n), isWhole && isInRange
	case boolean:
		word := strings.ToLower(fmt.Sprint(value))
		return word == "true", word == "true" || word == "false"
	}
	s, ok := value.(string)
	return s, ok
}

// logged returns a call's arguments for the audit log, without any content.
func logged(j *job, raw json.RawMessage) map[string]string {
	if j.args == nil {
		return map[string]string{"unread": audit.Digest(string(raw))}
	}
	entry := map[string]string{}
	for _, p := range j.tool.params {
		if value, ok := j.args[p.name]; ok && p.content {
			entry[p.name] = audit.Digest(fmt.Sprint(value))
		} else if ok {
			entry[p.name] = fmt.Sprint(value)
		}
	}
	return entry
}
