package locate

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
)

const (
	maxShownCalls = 3
	callBytes     = 300
	// With more variables than this, those that are unset are listed after those that are set.
	manyVariables = 6
)

// Values returns plain lines on a suspect's calls in the failing test, and on its
// variables if the failure lies in it. They quote none of its code, and cost at
// most budget. It returns "" if nothing is known.
func (e *Evidence) Values(x Excerpt, budget int) string {
	for _, sec := range e.suspects {
		if sec.file.path == x.Path && sec.line == x.Line {
			return e.account.shown.values(sec, budget)
		}
	}
	return ""
}

func (f failure) values(sec *section, budget int) string {
	calls := f.callsOf(sec)
	size := min(budget-len("\\n"), callBytes)
	var lines []string
	for _, call := range calls {
		lines = append(lines, describeCall(sec, call, size))
	}
	if passed, found := f.passedCallLike(sec, calls); found {
		lines = slices.Insert(lines, 1, "For a check that passed, "+describeCall(sec, passed, size))
	}
	if locals := f.localsOf(sec, calls); locals != nil {
		lines = slices.Insert(lines, min(1, len(lines)), "When it failed: "+listVariables(locals, budget/2))
	}
	text := ""
	for _, line := range lines {
		if !strings.Contains(text, line+"\n") && cost(text+line+"\n") <= budget {
			text += line + "\n"
		}
	}
	return text
}

func (sec *section) holds(place testrun.Place) bool {
	f := sec.file
	inFile := place.Path == f.path && f.has(place.Line)
	return inFile && f.lines[place.Line].section == sec
}

// endsAsQuoted reports whether a message has the error or the result of a call.
func endsAsQuoted(call testrun.Call, message string) bool {
	if kind, _, raised := strings.Cut(call.Error, "("); raised {
		return strings.HasPrefix(message, kind)
	}
	return hasValue(message, call.Result)
}

// hasValue reports whether text holds a value, and not just as part of a word or number.
func hasValue(text, value string) bool {
	value = strings.TrimSuffix(value, "...")
	before, after, found := strings.Cut(text, value)
	if !found || value == "" {
		return false
	}
	const apart = " \n,:=([{)]}"
	startsWord := before == "" || strings.ContainsAny(before[len(before)-1:], apart)
	endsWord := after == "" || strings.ContainsAny(after[:1], apart)
	endsWell := endsWord || len(value) > 20 // a long value may have been cut short
	return startsWord && endsWell
}

func describeCall(sec *section, call testrun.Call, budget int) string {
	ending := ""
	language := sec.file.language
	isConstructor := language != nil && language.Constructors.Has(call.Name)
	switch {
	case call.Error != "":
		ending = " raised " + call.Error
	case len(call.Yields) > 0:
		ending = " yielded " + strings.Join(call.Yields, ", ")
	case call.Result != "" && !isConstructor:
		ending = " returned " + call.Result
	}
	ending = clip(ending, budget/2)
	return call.Name + "(" + listVariables(sec.worthShowing(call.Arguments, nil), budget-cost(call.Name+"()"+ending)) + ")" + ending
}

// worthShowing orders variables by their use to a reader. Those named in first lead.
// Those that are unset come late, and a method's own object, which is long, comes last.
func (sec *section) worthShowing(variables []testrun.Variable, first []string) []testrun.Variable {
	rank := func(v testrun.Variable) int {
		switch {
		case sec.isReceiver(v.Name):
			return 3
		case slices.Contains(first, v.Name):
			return 0
		case len(variables) > manyVariables && sec.file.isUnset(v):
			return 2
		}
		return 1
	}
	kept := slices.DeleteFunc(slices.Clone(variables), func(v testrun.Variable) bool { return sec.isReceiver(v.Name) && isOpaque(v.Value) })
	slices.SortStableFunc(kept, func(a, b testrun.Variable) int { return rank(a) - rank(b) })
	return kept
}

func (f *file) isUnset(v testrun.Variable) bool {
	if f.language == nil {
		return false
	}
	return v.Value == f.language.Null || v.Value == f.language.False
}

func (sec *section) isReceiver(name string) bool {
	return sec.file.language != nil && sec.file.language.Receivers.Has(name)
}

// isOpaque reports whether only the type of a value is known.
func isOpaque(value string) bool { return strings.HasPrefix(value, "<") }

// localsOf returns the variables of a function's innermost frame at the failure,
// less the arguments that are still as the first of these calls had them.
func (f failure) localsOf(sec *section, calls []testrun.Call) []testrun.Variable {
	i := slices.IndexFunc(f.locals, func(frame testrun.Locals) bool { return sec.holds(frame.Place) })
	if i < 0 {
		return nil
	}
	var locals []testrun.Variable
	for _, v := range f.locals[i].Variables {
		if len(calls) == 0 || !slices.Contains(calls[0].Arguments, v) {
			locals = append(locals, v)
		}
	}
	if locals = sec.worthShowing(locals, sec.file.namesOn(sec.file.check(f.locals[i].Place.Line))); len(locals) == 0 {
		return nil
	}
	return locals
}

// row returns the values that the failing check has from the test's parameters,
// and from the loops round it.
func (f failure) row() []testrun.Variable {
	if f.test == nil || f.line == 0 {
		return nil
	}
	given := map[string]bool{}
	for n, t := range f.test.file.tokens(f.test.line, f.line) {
		holder := n.Enclosing(syntax.Loop, syntax.Function, syntax.Block)
		isSet := n.IsWritten() || n.Is(syntax.Binding)
		surroundsCheck := holder.Is(syntax.Loop, syntax.Function) && holder.EndLine() >= f.line
		if isSet && surroundsCheck {
			given[t.Text] = true
		}
	}
	for _, fixture := range f.setUp {
		delete(given, fixture.name)
	}
	var row []testrun.Variable
	for _, frame := range f.locals {
		if f.test.holds(frame.Place) {
			row = slices.DeleteFunc(slices.Clone(frame.Variables), func(v testrun.Variable) bool {
				saysNothing := f.test.isReceiver(v.Name) || isOpaque(v.Value)
				return !given[v.Name] || saysNothing
			})
		}
	}
	return row
}

func (f *file) namesOn(first, last int) []string {
	var names []string
	for _, t := range f.tokens(first, last) {
		if t.Kind == syntax.Ident {
			names = append(names, t.Text)
		}
	}
	return names
}

// listVariables writes as many as cost at most budget, and marks the rest.
func listVariables(variables []testrun.Variable, budget int) string {
	const more = "..."
	var parts []string
	for _, v := range variables {
		if part := v.Name + "=" + strings.ReplaceAll(v.Value, "\n", " "); cost(part+", "+more) <= budget {
			parts = append(parts, part)
			budget -= cost(part + ", ")
		}
	}
	if len(parts) < len(variables) {
		parts = append(parts, more)
	}
	return strings.Join(parts, ", ")
}
