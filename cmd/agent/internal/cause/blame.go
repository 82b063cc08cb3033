package cause

import (
	"slices"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/rename"
	"countersign/cmd/agent/internal/run/testrun"
)

// A Hunk is one change of the user's.
type Hunk struct {
	Lines
	Old  string
	Name string // such as "at cart.ext:12 (not committed)"
	// Broke are the tests that pass once this hunk alone is undone, as far as that was tried.
	Broke []string
}

// A Blame is the change that broke some tests.
type Blame struct {
	Name  string // such as "after commit 1a2b3c4"; it is empty if no change was found
	Hunks []Hunk // nil if there was no time to narrow it down
	// Of the tests that were tried, Broke pass without the change, and Spared fail without it too.
	Broke, Spared []string
	OutOfTime     bool // so there may be a change, though none was found
}

// NoteBlame takes what the look for the culprit has found.
func (q *Inquiry) NoteBlame(b Blame) { q.blame = &b }

// blamed returns the causes that lie in the user's change, and the failures that are left.
func (q *Inquiry) blamed(failures []testrun.Test) (causes []Cause, rest []testrun.Test) {
	if q.blame == nil {
		return nil, failures
	}
	if q.blame.Name == "" {
		onlyTestsMayChange := q.Keep && q.EditTests
		if !onlyTestsMayChange || q.blame.OutOfTime {
			return nil, failures
		}
		doesNotBuild := func(t testrun.Test) bool { return t.Name == "" && isInCode(t, placeOf(t)) }
		for _, g := range q.faults(testrun.Except(failures, doesNotBuild)) {
			causes = append(causes, Cause{Kind: Outdated, Failures: g.Failures, Text: "the code is taken to be right, so the test is out of date: " + g.Text})
		}
		return causes, testrun.Filter(failures, doesNotBuild)
	}
	byName := map[string][]testrun.Test{}
	var names []string
	for _, g := range group(failures, q.signOf) {
		isSpared := func(t testrun.Test) bool { return slices.Contains(q.blame.Spared, t.Name) }
		spared := testrun.Filter(g.Failures, isSpared)
		if spared != nil && !slices.ContainsFunc(g.Failures, q.wasSeenToBreak) { // the rest of the group was not tried
			spared = g.Failures
		}
		rest = append(rest, spared...)
		if len(spared) < len(g.Failures) {
			name := q.hunkOf(g)
			names = append(names, name)
			byName[name] = append(byName[name], testrun.Except(g.Failures, isSpared)...)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		causes = append(causes, q.brokenBy(name, byName[name])...)
	}
	return causes, rest
}

func (q *Inquiry) wasSeenToBreak(t testrun.Test) bool { return slices.Contains(q.blame.Broke, t.Name) }

// hunkOf names the one hunk that broke a group, or else all of them.
func (q *Inquiry) hunkOf(g Cause) string {
	var names []string
	for _, h := range q.blame.Hunks {
		if slices.ContainsFunc(g.Failures, func(t testrun.Test) bool { return slices.Contains(h.Broke, t.Name) }) {
			names = append(names, h.Name)
		}
	}
	if len(names) == 1 {
		return names[0]
	}
	return q.blame.Name
}

// brokenBy sorts the failures of one change. If the change is meant, they are either
// tests that are out of date, or code that has not followed it.
func (q *Inquiry) brokenBy(name string, failures []testrun.Test) (causes []Cause) {
	add := func(kind Kind, text string, failures []testrun.Test) {
		if failures != nil {
			causes = append(causes, Cause{Kind: kind, Failures: failures, Text: text + ": " + describe(failures[0])})
		}
	}
	if !q.Keep {
		add(YourChange, "your change "+name+" broke it", failures)
		return causes
	}
	inCode := testrun.Filter(failures, q.arisesInOtherCode)
	inTests := testrun.Except(failures, q.arisesInOtherCode)
	add(Unfinished, "code that depends on your change "+name+" has not followed it", inCode)
	if q.EditTests || slices.ContainsFunc(inTests, q.checksTheChange) {
		add(Outdated, "out of date since your change "+name, inTests)
	} else { // a wrong value may as well come from a caller that has not followed
		add(YourChange, "your change "+name+" broke it", inTests)
	}
	return causes
}

// arisesInOtherCode reports whether a failure is an error in code that is neither a test nor a changed function.
func (q *Inquiry) arisesInOtherCode(failure testrun.Test) bool {
	at := placeOf(failure)
	isErrorInCode := !IsMismatch(failure) && isInCode(failure, at)
	if !isErrorInCode || q.blame.Hunks == nil {
		return false
	}
	return !slices.ContainsFunc(q.blame.Hunks, func(h Hunk) bool {
		file := q.parsed(h.Path)
		if file == nil {
			return false
		}
		return h.Path == at.Path && file.FuncAt(h.Line) == file.FuncAt(at.Line)
	})
}

// checksTheChange reports whether a test itself uses what has changed.
func (q *Inquiry) checksTheChange(failure testrun.Test) bool {
	code := q.statementAt(failure.Place)
	if file := q.parsed(failure.Place.Path); file != nil && file.FuncAt(failure.Place.Line) != nil {
		code = file.FuncAt(failure.Place.Line).Node.Text()
	}
	code += " " + q.subjectOf(failure)
	return slices.ContainsFunc(q.blame.Hunks, func(h Hunk) bool {
		if lang.Of(h.Path) == nil { // a template or a table has no callers to bring up to date
			return true
		}
		fn := q.parsed(h.Path).FuncAt(h.Line)
		return fn == nil || rename.WordsIn(code, fn.Name) != nil
	})
}
