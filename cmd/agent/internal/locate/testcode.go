package locate

import (
	"context"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
)

// loadTests loads the files of the failing tests. Where the report gives no
// place, its words lead the way.
func (p *project) loadTests(ctx context.Context) {
	var unplaced []string
	for _, t := range testrun.Spread(p.failures, maxFollowedTests) {
		if sec, _ := p.testCode(ctx, t); sec == nil {
			unplaced = append(unplaced, t.Name, t.Message)
		}
	}
	if len(p.failures) == 0 {
		unplaced = append(unplaced, p.report.Output)
	}
	p.search(ctx, strings.Join(unplaced, "\n"))
}

// testCode returns the code of a test, if it can be found, and the line of it
// that failed, or 0.
func (p *project) testCode(ctx context.Context, t testrun.Test) (*section, int) {
	var holder *section
	if f := p.at(ctx, t.Place); f != nil && f.lines[t.Place.Line].test {
		holder = f.sectionAt(t.Place.Line)
	}
	if holder != nil && holder.name == t.Short {
		return holder, t.Place.Line
	}
	// The place is unknown, or lies in a helper.
	var best *section
	for _, sec := range p.defs[t.Short] {
		if !sec.isTestFunction() {
			continue
		}
		inOtherFile := holder != nil && sec.file != holder.file
		if inOtherFile && lineWithin(sec, t.Frames) == 0 {
			continue
		}
		ownerIsNamed := sec.owner != "" && strings.Contains(t.Name, sec.owner)
		if best == nil || ownerIsNamed {
			best = sec
		}
	}
	switch {
	case best != nil:
		return best, lineWithin(best, t.Frames)
	case holder != nil:
		return holder, t.Place.Line
	}
	return nil, 0
}

func lineWithin(sec *section, frames []testrun.Place) int {
	for _, frame := range frames {
		inRange := sec.line <= frame.Line && frame.Line <= sec.endLine
		if frame.Path == sec.file.path && inRange {
			return frame.Line
		}
	}
	return 0
}

// tablesOf returns the values that a test names, from its own file.
func (p *project) tablesOf(test *section) []*section {
	var tables []*section
	local := map[string]bool{}
	for n, t := range test.file.tokens(test.line, test.endLine) {
		local[t.Text] = local[t.Text] || n.IsWritten()
		if local[t.Text] {
			continue
		}
		for _, sec := range p.defs[t.Text] {
			isTestData := !sec.function && sec.isTest()
			isBesideTest := sec != test && sec.file == test.file
			if !isTestData || !isBesideTest {
				continue
			}
			if slices.Contains(tables, sec) {
				continue
			}
			if statement := sec.file.lines[sec.line].statement; givesValue(statement) && !sec.file.language.IsImport(statement) {
				tables = append(tables, sec)
			}
		}
	}
	return tables
}

// isSetUpOf reports whether a function of a test's file runs before that test, going by its name.
func (sec *section) isSetUpOf(test *section) bool {
	name := strings.ToLower(sec.name)
	namedAsSetUp := strings.HasPrefix(name, "setup") || strings.HasPrefix(name, "before")
	if !sec.isTestFunction() || !namedAsSetUp {
		return false
	}
	suite := sec.file.lines[sec.line].statement.Enclosing(syntax.Class, syntax.Function)
	if suite == nil {
		return true
	}
	return suite.Line() <= test.line && test.line <= suite.EndLine()
}

// setUpOf returns the functions of test code that a test relies on: its set-up,
// the fixtures that its parameters name, and the helpers that its check calls.
func (p *project) setUpOf(ctx context.Context, t testrun.Test, test *section, failed int) []*section {
	for _, path := range slices.Sorted(maps.Keys(t.Lines)) {
		if lang.IsTest(path) {
			p.load(ctx, path)
		}
	}
	f := test.file
	found := slices.DeleteFunc(slices.Clone(f.sections), func(sec *section) bool { return !sec.isSetUpOf(test) })
	for _, n := range slices.Concat([]int{max(failed, test.line)}, f.sourcesOf(max(failed, test.line)), []int{test.line}) {
		for holder, token := range f.tokens(f.statement(n)) {
			if !holder.IsCalled() && !holder.Is(syntax.Binding) {
				continue
			}
			defs := slices.DeleteFunc(slices.Clone(p.defs[token.Text]), func(sec *section) bool {
				isHelper := sec.isTestFunction() && sec != test
				inReach := sec.owner == "" || sec.owner == test.owner
				isMeant := sec.name == token.Text && inReach
				return !isHelper || !isMeant
			})
			// Take the definition in this file, or else the first.
			i := max(0, slices.IndexFunc(defs, func(sec *section) bool { return sec.file == f }))
			if len(defs) > 0 && !slices.Contains(found, defs[i]) {
				found = append(found, defs[i])
			}
		}
	}
	return found
}

// helperOf returns the function and line of test code, outside the test itself, where it failed.
func (p *project) helperOf(ctx context.Context, t testrun.Test, test *section) (*section, int) {
	for _, place := range append(slices.Clip(t.Frames), t.Place) {
		f := p.at(ctx, place)
		inTestCode := f == test.file && f.lines[place.Line].test
		if inTestCode && f.sectionAt(place.Line) != test {
			return f.sectionAt(place.Line), place.Line
		}
	}
	return nil, 0
}
