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
)

// A param is one argument of a tool. Limits belong in its description, since
// servers drop them from a schema.
type param struct {
	name, kind, description string
	optional                bool
	content                 bool // it may quote a file, so it is logged as a hash
	choices                 []string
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
			Type        string   `json:"type"`
			Description string   `json:"description,omitempty"`
			Enum        []string `json:"enum,omitempty"`
		}{p.kind, p.description, p.choices})
		properties = append(properties, fmt.Sprintf("%q:%s", p.name, property))
		if !p.optional {
			required = append(required, p.name)
		}
	}
	list, _ := json.Marshal(required)
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s}`, strings.Join(properties, ","), list)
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
	deleting, _ := convert(given["delete"], boolean)
	for _, p := range t.params {
		if given[p.name] == nil {
			// A call that deletes a file needs no old_text or new_text.
			isNeedless := deleting == true && strings.HasSuffix(p.name, "_text")
			if p.optional || isNeedless {
				continue
			}
			return nil, advice.With(fmt.Errorf("%s is missing or null", p.name), "%s", usage)
		}
		value, ok := convert(given[p.name], p.kind)
		switch {
		case !ok:
			want := map[string]string{text: "a string", integer: "a whole number, 0 or more", boolean: "true or false"}
			return nil, advice.With(fmt.Errorf("%s must be %s", p.name, want[p.kind]), "%s", usage)
		case !p.allows(value):
			return nil, advice.With(fmt.Errorf("%s cannot be %q", p.name, safetext.Cut(value.(string), 60)), "it is one of: %s", strings.Join(p.choices, ", "))
		}
		checked[p.name] = value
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
			entry[p.name] = audit.Digest(j.args.text(p.name))
		} else if ok {
			entry[p.name] = fmt.Sprint(value)
		}
	}
	return entry
}
