package testrun

import (
	"slices"
	"strings"
)

// pytestStyle matches what unittest would silently leave out or could not import.
var pytestStyle = pattern(`(?m)^(?:(?:async )?def test_|class Test\w*(?:\(\s*(?:object)?\s*\))?:|(?:import|from) pytest\b)`)

func wantsPytest(p project, files []string) bool {
	if p.has("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "conftest.py", "tests/conftest.py", "test/conftest.py") ||
		strings.Contains(p.text("pyproject.toml"), "[tool.pytest") ||
		strings.Contains(p.text("setup.cfg"), "[tool:pytest]") ||
		strings.Contains(p.text("tox.ini"), "[pytest]") {
		return true
	}
	const sample = 50
	return slices.ContainsFunc(files[:min(len(files), sample)], func(file string) bool {
		text := p.text(file)
		// In a unittest file, a bare class is a mixin and a bare function a helper.
		if strings.Contains(text, "TestCase") && !strings.Contains(text, "pytest") {
			return bareTest().MatchString(text)
		}
		return pytestStyle().MatchString(text)
	})
}

var bareTest = pattern(`(?m)^def test_\w+\(\)(?: -> None)?:\s*\n(?:[ \t].*\n|\s*\n)*?\s+assert `)

func pytestFor(p project) *runner {
	return python{start: []string{p.interpreterOf("pytest")}, module: "pytest"}.runner(p)
}
