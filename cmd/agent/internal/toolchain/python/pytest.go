package python

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/testrun"
)

// pytestStyle matches what unittest would silently leave out or could not import.
var pytestStyle = testrun.Pattern(`(?m)^(?:(?:async )?def test_|class Test\w*(?:\(\s*(?:object)?\s*\))?:|(?:import|from) pytest\b)`)

func wantsPytest(p testrun.Project, files []string) bool {
	if p.Has("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "conftest.py", "tests/conftest.py", "test/conftest.py") ||
		strings.Contains(p.Text("pyproject.toml"), "[tool.pytest") ||
		strings.Contains(p.Text("setup.cfg"), "[tool:pytest]") ||
		strings.Contains(p.Text("tox.ini"), "[pytest]") {
		return true
	}
	const sample = 50
	return slices.ContainsFunc(files[:min(len(files), sample)], func(file string) bool {
		text := p.Text(file)
		// In a unittest file, a bare class is a mixin and a bare function a helper.
		if strings.Contains(text, "TestCase") && !strings.Contains(text, "pytest") {
			return bareTest().MatchString(text)
		}
		return pytestStyle().MatchString(text)
	})
}

var bareTest = testrun.Pattern(`(?m)^def test_\w+\(\)(?: -> None)?:\s*\n(?:[ \t].*\n|\s*\n)*?\s+assert `)

func pytestFor(p testrun.Project) *testrun.Runner {
	return command{start: []string{interpreterOf(p, "pytest")}, module: "pytest"}.runner(p)
}
