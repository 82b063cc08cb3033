package effects

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"countersign/proposal"
)

var oneFunction = []Source{{"a.py", "def f(n):\n    return n < 7\n\ndef g():\n    return 1\n", "def f(n):\n    return n < 9\n\ndef g():\n    return 1\n"}}

func read(sources []Source, rows ...string) *Finding {
	output := `{"function": 0, "call": "f(8)", "tried": [` + strings.Join(rows, ",") + "]}\nnot JSON\n" + `{"function": 9}`
	return NewPlan(sources, true).Read([]byte(output), func(text string) bool { return strings.Contains(text, "secret") })
}

const own, same = `{"call": "f(8)", "before": "False", "after": "True", "works": true}`, `{"path": "n", "how": "zero", "works": true}`

func differing(call, after string) string {
	return fmt.Sprintf(`{"path": "n", "how": %q, "works": true, "call": %[1]q, "before": "0", "after": %q, "fails": %v}`, call, after, after == "raises")
}

func calls(effects []proposal.Effect) (all []string) {
	for _, e := range effects {
		all = append(all, e.Call)
	}
	return all
}

func TestOnlyChangedFunctionsAreProbed(t *testing.T) {
	plan := NewPlan(oneFunction, true)
	if len(plan.functions) != 1 || !slices.Equal(plan.functions[0].Constants, []any{9.0, 7.0}) {
		t.Errorf("got %+v", plan.functions)
	}
	if NewPlan([]Source{{"a.go", "package a\nfunc F() { a() }", "package a\nfunc F() { b() }"}}, true) != nil {
		t.Error("a language with no probe has a plan")
	}
}

func TestTheSimplestOfEachKindAreShown(t *testing.T) {
	rows := []string{own, differing("f(-1000000)", "raises"), differing("f(8)", "1"), differing("f(3)", "secret")}
	for n := range 9 {
		rows = append(rows, differing(fmt.Sprintf("f(%d)", 104-n), "1"))
	}
	f := read(oneFunction, rows...)
	if got, want := calls(f.Shown), []string{"f(99)", "f(98)", "f(97)", "f(96)", "f(-1000000)"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := calls(f.Broken); !slices.Equal(got, []string{"f(-1000000)"}) {
		t.Errorf("broken: %v", got)
	}
}

func TestNothingElseIsSaidOnlyIfAllWasCompared(t *testing.T) {
	withOtherLanguage := append(slices.Clone(oneFunction), Source{"b.go", "package b", "package c"})
	if f := read(oneFunction, own, same); f.Shown == nil || len(f.Shown) > 0 {
		t.Errorf("got %v", f.Shown)
	}
	for name, f := range map[string]*Finding{
		"no variant":        read(oneFunction, own),
		"no change is seen": read(oneFunction, `{"works": true}`, same),
		"another file":      read(withOtherLanguage, own, same),
		"a secret differs":  read(oneFunction, own, differing("f(3)", "secret")),
	} {
		if f.Shown != nil {
			t.Errorf("%s: got %#v", name, f.Shown)
		}
	}
}

func TestLongValuesAreCutWhereTheyDiffer(t *testing.T) {
	long := strings.Repeat("é", 900)
	e := row{Call: long, Before: long + "old" + long, After: long + "new" + long}.effect()
	if !strings.Contains(e.Before, "old") || !strings.Contains(e.After, "new") {
		t.Errorf("got %v", e)
	}
	if max(len(e.Call), len(e.Before), len(e.After)) > proposal.MaxEffectText {
		t.Errorf("too long: %v", e)
	}
}

func TestAChangeThatNoNeighbourSharesIsPinned(t *testing.T) {
	if f := read(oneFunction, own, same, same, same, same); len(f.Pinned) != 1 {
		t.Errorf("got %v", f.Pinned)
	}
	if f := read(oneFunction, own, same, same, same, differing("f(7)", "1")); f.Pinned != nil {
		t.Errorf("got %v", f.Pinned)
	}
}

func TestTheWordsOfAPatternAreTriedAsValues(t *testing.T) {
	const old = "function f(s) {\n  return /^(yes|no)$/.test(s);\n}\n"
	plan := NewPlan([]Source{{"a.js", old, strings.Replace(old, "test(s)", "test(s) && s.length > 2", 1)}}, true)
	if got := plan.functions[0].Constants; !slices.Contains(got, "yes") || !slices.Contains(got, "no") {
		t.Errorf("the constants are %v", got)
	}
}
