package cmake

import (
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/pathkind"
)

var (
	// As in add_test(NAME a COMMAND b) and add_test(a b). The groups are the name and the program.
	addTest = testrun.Pattern(`(?i)\badd_test\s*\(\s*(?:NAME\s+)?("[^"]+"|[^\s)]+)\s+(?:COMMAND\s+)?"?(?:\$<TARGET_FILE:)?([^\s)">]+)`)
	// As in add_executable(a a.c b.c). The groups are the target and the other arguments.
	addExecutable = testrun.Pattern(`(?i)\badd_executable\s*\(\s*"?([^\s)"]+)([^)]*)`)
	discovers     = testrun.Pattern(`(?i)(_discover_tests|gtest_add_tests)\s*\(`)
	// TEST(Suite, Name) and its like, in groups 1 and 2, or TEST_CASE("name"), in group 3.
	testMacro    = testrun.Pattern(`(?m)^[ \t]*(?:(?:TYPED_)?TEST(?:_[FP])?\(\s*(\w+)\s*,\s*(\w+)|TEST_CASE\(\s*"([^"\\]+)")`)
	mainFunction = testrun.Pattern(`\bmain\s*\(`)
)

// A declaration is a test whose name the project's files spell out.
type declaration struct {
	name   string
	script string        // the CMake file that adds it, if one does
	place  testrun.Place // of its code, if that is known
}

type declarations struct {
	tests  []declaration
	byName map[string]testrun.Place
}

func findDeclarations(p testrun.Project) declarations {
	d := declarations{byName: map[string]testrun.Place{}}
	isDiscovered := false
	for _, file := range p.Find(isOwnFolder, isScript) {
		text := script(p, file)
		isDiscovered = isDiscovered || discovers().MatchString(text)
		d.tests = append(d.tests, addedTests(p, file, text)...)
	}
	for _, file := range p.Find(isOwnFolder, func(file string) bool { return isSource(file) && pathkind.IsTest(file) }) {
		text := p.Text(file)
		// A loop in a script commonly names each test after its file.
		if mainFunction().MatchString(text) {
			stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
			d.byName[stem] = mainOf(file, text)
		}
		if isDiscovered {
			d.tests = append(d.tests, macroTests(file, text)...)
		}
	}
	for _, t := range d.tests {
		if t.place.Path != "" {
			d.byName[t.name] = t.place
		}
	}
	return d
}

func addedTests(p testrun.Project, file, text string) (tests []declaration) {
	places := map[string]testrun.Place{} // by target
	for _, m := range addExecutable().FindAllStringSubmatch(text, -1) {
		for source := range strings.FieldsSeq(m[2]) {
			source = path.Join(path.Dir(file), strings.Trim(source, `"`))
			if !isSource(source) || !pathkind.IsTest(source) {
				continue
			}
			if p.Has(source) && places[m[1]].Path == "" {
				places[m[1]] = mainOf(source, p.Text(source))
			}
		}
	}
	for _, m := range addTest().FindAllStringSubmatch(text, -1) {
		if !strings.Contains(m[1], "$") {
			tests = append(tests, declaration{strings.Trim(m[1], `"`), file, places[m[2]]})
		}
	}
	return tests
}

func macroTests(file, text string) (tests []declaration) {
	for _, at := range testMacro().FindAllStringSubmatchIndex(text, -1) {
		name := string(testMacro().ExpandString(nil, "$1.$2", text, at))
		if name == "." {
			name = text[at[6]:at[7]]
		}
		tests = append(tests, declaration{name: name, place: placeAt(file, text, at[0])})
	}
	return tests
}

func mainOf(file, text string) testrun.Place {
	if at := mainFunction().FindStringIndex(text); at != nil {
		return placeAt(file, text, at[0])
	}
	return placeAt(file, text, 0)
}

func placeAt(file, text string, offset int) testrun.Place {
	return testrun.Place{Path: file, Line: 1 + strings.Count(text[:offset], "\n")}
}

// pick returns the file's tests that have every word of the name. If there are none, the
// whole suite runs, which also finds the tests whose names a script computes.
func (d declarations) pick(file string, name testrun.Name) (tests []testrun.Test) {
	for _, t := range d.tests {
		words := testrun.Name(t.name).Words()
		lacks := func(word string) bool { return !slices.Contains(words, word) }
		inFile := t.script == file || t.place.Path == file
		if inFile && !slices.ContainsFunc(name.Words(), lacks) {
			tests = append(tests, testrun.Test{Key: t.name})
		}
	}
	return tests
}
