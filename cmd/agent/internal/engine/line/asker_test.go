package line

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/locate"
)

// A scripted model goes on from the end of a prompt, as its table says.
type scripted struct {
	after   map[string]string
	forks   []model.Fork
	err     error
	prompts []string
}

func (s *scripted) Continue(_ context.Context, opening model.Opening) (model.Line, error) {
	s.prompts = append(s.prompts, opening.Text)
	for end, rest := range s.after {
		if strings.HasSuffix(opening.Text, end) {
			return model.Line{Text: rest, Forks: s.forks, PromptTokens: len(opening.Text), ReplyTokens: 1}, nil
		}
	}
	return model.Line{}, s.err
}

func ask(m *scripted, path, text string, lines ...int) (texts []string, asker *Asker, err error) {
	asker = &Asker{Model: m, Failure: "It fails.", Try: func(e Edit) error {
		texts = append(texts, e.Text)
		return nil
	}}
	err = asker.Ask(context.Background(), Stretch{File: lang.Parse(path, text), Lines: lines}, 0)
	if err == nil {
		err = asker.Finish(context.Background())
	}
	return texts, asker, err
}

func TestEdits(t *testing.T) {
	for name, c := range map[string]struct {
		path, text string
		line       int
		after      map[string]string
		want       []string
	}{
		"a line is replaced, and keeps its comment": {
			"a.py", "def f(a, b):\n    return a // b  # exact\n", 2,
			map[string]string{"b):\n   ": " return a / b"},
			[]string{"def f(a, b):\n    return a / b  # exact\n"},
		},
		"the file's own line is no edit, however it is spaced and quoted": {
			"a.py", "def f(a):\n    return a + 'x'\n", 2,
			map[string]string{"a):\n   ": ` return a+"x" # same`},
			nil,
		},
		"the first departure is tried alone, before the whole line": {
			"a.py", "def f(a, b):\n    return min(a, b) + 1\n", 2,
			map[string]string{"b):\n   ": " return max(a, b)"},
			[]string{"def f(a, b):\n    return max(a, b) + 1\n", "def f(a, b):\n    return max(a, b)\n"},
		},
		"the model is put back on the line after a departure": {
			"a.py", "def f(a, b):\n    size = a - b\n", 2,
			map[string]string{"b):\n   ": " # the sum", "size": " = a + b"},
			[]string{"def f(a, b):\n    size = a + b\n"},
		},
		"a new statement also goes above the line": {
			"a.py", "def f(a):\n    return a\n", 2,
			map[string]string{"a):\n   ": " a.sort()"},
			[]string{"def f(a):\n    a.sort()\n", "def f(a):\n    a.sort()\n    return a\n"},
		},
		"an indented block gets its statement": {
			"a.py", "def f(a):\n    return 1\n", 2,
			map[string]string{"f(a):\n   ": " if not a:", "not a:\n       ": " return 0"},
			[]string{"def f(a):\n    if not a:\n        return 0\n    return 1\n"},
		},
		"a block in braces is closed": {
			"a.go", "package a\nfunc f(a int) int {\n\treturn 1\n}\n", 3,
			map[string]string{"int {\n": "\tif a < 0 {", "< 0 {\n\t": "\treturn 0"},
			[]string{"package a\nfunc f(a int) int {\n\tif a < 0 {\n\t\treturn 0\n\t}\n\treturn 1\n}\n"},
		},
		"a line that cannot compile is dropped": {
			"a.go", "package a\nfunc f() int {\n\treturn 1\n}\n", 3,
			map[string]string{"int {\n": `	return "one"`},
			nil,
		},
		"a line that leaves a bracket open is dropped": {
			"a.js", "function f(a) {\n  g()\n}\n", 2,
			map[string]string{"a) {\n ": " g([", "g()": ""},
			nil,
		},
	} {
		got, _, err := ask(&scripted{after: c.after}, c.path, c.text, c.line)
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestPromptsGrowAndNeverHoldTheLineThatIsAskedFor(t *testing.T) {
	m := &scripted{after: map[string]string{"a):\n   ": " b = a", "b = a\n   ": " return b"}}
	_, asker, err := ask(m, "a.py", "def f(a):\n    b = a\n    return b\n", 2, 3)
	if err != nil || len(m.prompts) != 2 {
		t.Fatalf("asked %q: %v", m.prompts, err)
	}
	first, second := m.prompts[0], m.prompts[1]
	if !strings.HasPrefix(first, "It fails.") || strings.Contains(first, "b = a") {
		t.Errorf("the first prompt is %q", first)
	}
	if !strings.HasPrefix(second, first) || strings.Contains(second, "return") {
		t.Errorf("the second prompt is %q", second)
	}
	if asker.PromptTokens != len(second) {
		t.Errorf("counted %d tokens for prompts that overlap in all of %d", asker.PromptTokens, len(second))
	}
}

func TestALongFileIsShownFromTheFunctionAndItsClass(t *testing.T) {
	text := "class Cart:\n" + strings.Repeat("    other = 0\n    another = 1\n", 100) + "    # The sum.\n    def total(self):\n        return 1\n"
	m := &scripted{after: map[string]string{"   ": " return 1"}}
	if _, _, err := ask(m, "a.py", text, 204); err != nil || !strings.HasSuffix(m.prompts[0], "```python\nclass Cart:\n    # The sum.\n    def total(self):\n       ") {
		t.Errorf("asked %q: %v", m.prompts, err)
	}
}

func TestAServerThatCannotContinueIsSoonLeftAlone(t *testing.T) {
	for _, m := range []*scripted{{}, {err: model.ErrServer}} {
		_, _, err := ask(m, "a.py", "def f(a):\n"+strings.Repeat("    a += 1\n", 9), 2, 3, 4, 5, 6, 7, 8)
		if !errors.Is(err, ErrCannot) || len(m.prompts) > maxSilence {
			t.Errorf("%v, after %d prompts", err, len(m.prompts))
		}
	}
}

func TestStretchesHoldOnlyLinesThatCanBeAskedFor(t *testing.T) {
	f := lang.Parse("a.py", "def f(a):\n    x = 1\n    y = '''one\n    two''' + a\n    return x\n\ndef g():\n    return 2\n")
	var lines []locate.Line
	for _, n := range []int{8, 5, 1, 3, 4, 2, 6} {
		lines = append(lines, locate.Line{File: f, Line: n})
	}
	got := Stretches(Askable(lines))
	if len(got) != 2 {
		t.Fatalf("got %+v", got)
	}
	if !slices.Equal(got[0].Lines, []int{8}) || !slices.Equal(got[1].Lines, []int{5, 2}) {
		t.Errorf("got %+v", got)
	}
}

func TestALineThatSkipsAheadIsTriedWhereItBelongs(t *testing.T) {
	m := &scripted{after: map[string]string{"b):\n   ": " return a / b"}}
	got, _, err := ask(m, "a.py", "def f(a, b):\n    check(b)\n    return a // b\n", 2, 3)
	if err != nil || got[0] != "def f(a, b):\n    check(b)\n    return a / b\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTokensThatTheModelNearlyWroteAreTriedInPlace(t *testing.T) {
	m := &scripted{after: map[string]string{"width):\n   ": " return min(height, 2)"}, forks: []model.Fork{
		{At: 12, Text: "wid", Probability: 0.1},  // the start of a name
		{At: 7, Text: " max", Probability: 0.3},  // a library's function
		{At: 12, Text: "size", Probability: 0.3}, // no name of the file
		{At: 12, Text: "hei", Probability: 0.3},  // the start of the same name
		{At: 18, Text: " +", Probability: 0.3},   // cannot stand for a comma
		{At: 20, Text: "1", Probability: 0.01},
	}}
	got, _, err := ask(m, "a.py", "def f(height, width):\n    return min(height, 2)\n", 2)
	want := []string{"def f(height, width):\n    return max(height, 2)\n", "def f(height, width):\n    return min(width, 2)\n"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOtherFunctionsAreLeftOutOfThePrompt(t *testing.T) {
	text := "LIMIT = 3\n\nclass A:\n    def __init__(self):\n        self.n = 0\n\n    # Other.\n    def g(self):\n        pass\n\n    def f(self):\n        return 1\n"
	m := &scripted{after: map[string]string{"   ": " return 1"}}
	const want = "```python\nLIMIT = 3\n\nclass A:\n    def __init__(self):\n        self.n = 0\n\n    def f(self):\n       "
	if _, _, err := ask(m, "a.py", text, 12); err != nil {
		t.Fatal(err)
	}
	if !strings.HasSuffix(m.prompts[0], want) || !strings.Contains(m.prompts[0], "also defines __init__, g.") {
		t.Errorf("asked %q", m.prompts)
	}
}

func TestWhatTheModelBarelySupportsIsTriedLast(t *testing.T) {
	m := &scripted{
		after: map[string]string{"b):\n   ": " a += b", "+= b\n   ": " return b"},
		forks: []model.Fork{{At: 2, Text: " -=", Probability: 0.3}},
	}
	got, _, err := ask(m, "a.py", "def f(a, b):\n    a += b\n    return a\n", 2, 3)
	want := []string{"def f(a, b):\n    a += b\n    return b\n", "def f(a, b):\n    a -= b\n    return a\n"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}
