package model

import (
	"encoding/json"
	"strings"
	"testing"
)

// stream gives text to a new reply a byte at a time.
func stream(s *server, text string, truncated bool) (Reply, string) {
	var shown strings.Builder
	req := Request{Tools: []Spec{{Name: "f"}}, Unoffered: []string{"g"}, OnText: func(text string) { shown.WriteString(text) }}
	b := s.newReply(req, func() {})
	for i := range len(text) {
		b.addText(text[i : i+1])
	}
	b.done, b.Truncated = true, truncated
	reply := s.finish(b)
	return reply, shown.String()
}

const aCall = `{"name": "f", "arguments": {"a": 1}}`

func TestCallsInText(t *testing.T) {
	for text, want := range map[string]string{
		aCall: `f{"a": 1}`,
		"```json\n[" + aCall + `, {"name":"f","arguments":{"a":2}}]` + "\n```": `f{"a": 1} f{"a":2}`,
		aCall + `{"arguments":{"a":1},"name":"f"}`:                             `f{"a": 1}`,
		`{"name":"f","parameters":"{\"a\":1}"}`:                                `f{"a":1}`,
		`{"name":"g","parameters":{"a":1}}`:                                    `g{"a":1}`,
		`{"tool":"functions.g","args":{"a":1}}`:                                `g{"a":1}`,
		`{"action":"g","a":1}`:                                                 `g{"a":1}`,
		`{"name":"h","arguments":{}}`:                                          `h{}`,
		`{"tool_calls":[{"type":"function","function":` + aCall + `}]}`:        `f{"a": 1}`,
		"{\"name\":\"f\",\"arguments\":{\"a\":\"x\ny}\"}}":                     `f{"a":"x\ny}"}`,
		"<function=f>\n<parameter=a>\n  x\n</parameter>\n</function>":          `f{"a":"  x"}`,
		`<invoke name="f"><parameter name="a">x</parameter></invoke>`:          `f{"a":"x"}`,
		`[TOOL_CALLS]f[ARGS]{"a":1}[TOOL_CALLS]g{"a":2}`:                       `f{"a":1} g{"a":2}`,
		`[f(a="x\n\"é\d", b=True), g(a='', b=2)]`:                              `f{"a":"x\n\"é\\d","b":"true"} g{"a":"","b":"2"}`,
		"```tool_code\nf(a=\"\"\"x\ny\"\"\")\n```":                             `f{"a":"x\ny"}`,
		"```\ncode\n```\n" + strings.Repeat(`{"k":1} `, 500) + aCall:           `f{"a": 1}`,

		"<think>" + aCall + "</think>\nNo.":                   "",
		"Perhaps " + aCall + " but no.</think>\nNo.":          "",
		"<think>" + aCall:                                     "",
		`{"name":"build","parameters":{}}`:                    "",
		"x = " + aCall:                                        "",
		"```\nrows = [\n  " + aCall + ",\n]\nf(a=\"x\")\n```": "",
		"f(a=\"x\") returns too little.":                      "",
		"f(a=x)":                                              "",
		`{"name":"f","parameters":{"properties":{}}}`:         "",
		`{"name":"f","arguments":{"a":`:                       "",
	} {
		if reply, _ := stream(&server{}, text, false); listed(reply.Calls) != want {
			t.Errorf("%.80q: the calls are %s, want %s", text, listed(reply.Calls), want)
		}
	}
}

func TestOnlyTheAnswerIsShown(t *testing.T) {
	for _, c := range []struct {
		opened      bool
		text, shown string
	}{
		{false, "So:\n<tool_call>\n" + aCall + "\n</tool_call>", "So:\n"},
		{false, "```json\n{}\n```\nThat is data.", "```json\n{}\n```\nThat is data."},
		{false, " <think>Hm.</think>\n\nNo.", "No."},
		{false, "[THINK]Hm.[/THINK]No.", "No."},
		{false, "<think>Hm.", ""},
		{false, "<b>No.</b>", "<b>No.</b>"},
		{true, "Hm.\n</think>\n\nNo.", "No."},
		{true, "No.", "No."},
	} {
		if _, shown := stream(&server{opensThinking: c.opened}, c.text, false); shown != c.shown {
			t.Errorf("%q: %q was shown", c.text, shown)
		}
	}
}

func TestThinkingThatATemplateOpensIsLearned(t *testing.T) {
	s := &server{}
	if reply, _ := stream(s, "<think>\n\n</think>\nNo.", false); reply.Thought || s.opensThinking {
		t.Errorf("empty thinking counted: %+v", reply)
	}
	if reply, _ := stream(s, "Hm.\n</think>\nNo.", false); !reply.Thought || reply.Text != "No." {
		t.Errorf("got %+v", reply)
	}
	if reply, shown := stream(s, "Hm, and hm", true); !reply.OutOfRoom || reply.Text+shown != "" {
		t.Errorf("got %+v, and %q was shown", reply, shown)
	}
	if reply, _ := stream(s, "Hm.</think>A long answer that is cu", true); reply.OutOfRoom {
		t.Errorf("a long answer was blamed on thinking: %+v", reply)
	}
}

// Work that grew with the square of these texts would take minutes.
func TestLongRepliesAreRead(t *testing.T) {
	for _, unit := range []string{"word\n", " ", "{", `{"a":`, "<function=", "```\n", "```x\n\n", "\nf(a=\"", "\nf{", "<think>", aCall} {
		reply, _ := stream(&server{}, strings.Repeat(unit, 1<<18/len(unit)), false)
		if got := listed(reply.Calls); (got != "") != (unit == aCall) {
			t.Errorf("%q: the calls are %.80s", unit, got)
		}
	}
}

func FuzzCallsInText(f *testing.F) {
	f.Add(`a {"name":"f","arguments":"{}"} <function=g><parameter=a>1</function>`)
	f.Add("```\nf(a='\\'', b=\"\"\"\"\"\")\n```\n[TOOL_CALLS]f[ARGS]{}")
	f.Fuzz(func(t *testing.T, text string) {
		rest, calls := recoverCalls(text, []string{"f"})
		for _, call := range calls {
			if !json.Valid(call.Arguments) {
				t.Errorf("invalid arguments %q", call.Arguments)
			}
		}
		if calls == nil && rest != text {
			t.Errorf("text without a call became %q", rest)
		}
		_, _ = stream(&server{}, text, false)
	})
}
