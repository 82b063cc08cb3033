package python

import (
	"maps"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

var (
	importsPytest = testrun.Pattern(`(?m)^(?:import|from) pytest\b`)
	testFunction  = testrun.Pattern(`(?m)^(?:async +)?def +(test\w*)\s*\(`)
	// As in "class A(B, C):". The groups are the name and the bases.
	class         = testrun.Pattern(`(?m)^class +(\w+)\s*(?:\(([^)]*)\))?\s*:`)
	testMethod    = testrun.Pattern(`(?m)^\s+(?:async +)?def +test`)
	anyTest       = testrun.Pattern(`(?m)^\s*(?:async +)?def +test|TestCase`)
	typeArguments = testrun.Pattern(`\[.*\]`)
	identifier    = testrun.Pattern(`\w+`)
)

func hasPytestConfig(p testrun.Project) bool {
	return p.Has("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml") ||
		p.TOML("pyproject.toml").Has("tool.pytest") ||
		strings.Contains(p.Text("setup.cfg"), "[tool:pytest]") ||
		strings.Contains(p.Text("tox.ini"), "[pytest]")
}

func wantsPytest(p testrun.Project, files []string) bool {
	if hasPytestConfig(p) || p.Has("conftest.py", "tests/conftest.py", "test/conftest.py") {
		return true
	}
	needsIt := func(file string) bool {
		return p.Has(path.Dir(file)+"/conftest.py") || importsPytest().MatchString(p.Text(file))
	}
	return slices.ContainsFunc(files, needsIt) || len(plainTests(p, files)) > 0
}

// plainTests returns the functions and classes that pytest runs, and that unittest
// would leave out in silence.
func plainTests(p testrun.Project, files []string) (tests []testrun.Test) {
	add := func(file, name string) {
		tests = append(tests, testrun.Test{Name: file + "::" + name, Short: name, Group: file})
	}
	bases := map[string][]string{}
	inherited := map[string]bool{}
	var classes []testrun.Test
	for _, file := range files {
		text := p.Text(file)
		for _, name := range firstGroups(testFunction().FindAllStringSubmatch(text, -1)) {
			if !isUnittestHelper(text, name) {
				add(file, name)
			}
		}
		for _, m := range class().FindAllStringSubmatch(text, -1) {
			parents := basesIn(m[2])
			bases[m[1]] = append(bases[m[1]], parents...)
			for _, parent := range parents {
				inherited[parent] = true
			}
			if !strings.HasPrefix(m[1], "Test") {
				continue
			}
			if parents != nil || testMethod().MatchString(text) {
				classes = append(classes, testrun.Test{Short: m[1], Group: file})
			}
		}
	}
	addImportedBases(p, bases)
	for _, c := range classes {
		// A class that others inherit is a mixin, and runs through them.
		if !inherited[c.Short] && isPlainClass(bases, c.Short, maxInheritance) {
			add(c.Group, c.Short)
		}
	}
	return tests
}

// maxInheritance is how far up the bases of a class are followed.
const maxInheritance = 6

// addImportedBases adds the classes of the project's other files, if a base is still unknown.
func addImportedBases(p testrun.Project, bases map[string][]string) {
	const maxFiles = 2000
	isUnknown := func(name string) bool {
		_, known := bases[name]
		isStandard := isPlainBase(name) || strings.HasSuffix(name, "TestCase")
		return !known && !isStandard
	}
	if !slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(bases))...), isUnknown) {
		return
	}
	files := p.Find(func(string) bool { return true }, isScript)
	for _, file := range files[:min(len(files), maxFiles)] {
		for _, m := range class().FindAllStringSubmatch(p.Text(file), -1) {
			if isUnknown(m[1]) {
				bases[m[1]] = basesIn(m[2])
			}
		}
	}
}

// basesIn returns the bare names of the bases that a class lists.
func basesIn(list string) (names []string) {
	for base := range strings.SplitSeq(typeArguments().ReplaceAllString(list, ""), ",") {
		base = strings.TrimSpace(base)
		if base != "" && !strings.Contains(base, "=") {
			names = append(names, base[strings.LastIndexByte(base, '.')+1:])
		}
	}
	return names
}

func isPlainBase(name string) bool {
	return slices.Contains([]string{"object", "ABC", "Generic", "Protocol"}, name)
}

// isUnittestHelper reports whether a function serves the TestCases beside it.
func isUnittestHelper(text, name string) bool {
	if !strings.Contains(text, "TestCase") {
		return false
	}
	calls := strings.Count(text, name+"(") - strings.Count(text, "def "+name+"(")
	isEntryPoint := name == "test_main" || name == "test_suite"
	return isEntryPoint || calls > 0
}

// isPlainClass reports whether a class is known not to be a TestCase.
func isPlainClass(bases map[string][]string, name string, depth int) bool {
	parents, known := bases[name]
	if !known || depth == 0 {
		return isPlainBase(name)
	}
	return !slices.ContainsFunc(parents, func(parent string) bool { return !isPlainClass(bases, parent, depth-1) })
}

// pytestFor widens pytest's own choice of files if it would miss a TestCase, as in tests.py.
func pytestFor(p testrun.Project, files []string) *testrun.Runner {
	py := command{start: []string{interpreterOf(p, "pytest")}, module: "pytest"}
	isMissed := func(file string) bool {
		namedForPytest := strings.HasPrefix(path.Base(file), "test_") || strings.HasSuffix(file, "_test.py")
		return !namedForPytest && testMethod().MatchString(p.Text(file))
	}
	if !hasPytestConfig(p) && slices.ContainsFunc(files, isMissed) {
		py.args = []string{"-o", "python_files=test*.py *_test.py"}
	}
	return py.runner(p)
}
