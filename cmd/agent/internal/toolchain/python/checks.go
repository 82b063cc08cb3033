package python

import (
	"os/exec"
	"path/filepath"

	"countersign/cmd/agent/internal/testrun"
)

func checks(p testrun.Project) []testrun.Check {
	type sections = map[string]string
	found := p.InUse(
		testrun.Checker{Name: "ruff", Command: "ruff check .", Files: "ruff.toml .ruff.toml", Sections: sections{"pyproject.toml": "[tool.ruff"}},
		testrun.Checker{Name: "flake8", Command: "flake8", Files: ".flake8", Sections: sections{"setup.cfg": "[flake8]", "tox.ini": "[flake8]"}},
		testrun.Checker{Name: "mypy", Command: "mypy .", Files: "mypy.ini .mypy.ini", Sections: sections{"pyproject.toml": "[tool.mypy", "setup.cfg": "[mypy]"}},
		testrun.Checker{Name: "pyright", Command: "pyright", Files: "pyrightconfig.json", Sections: sections{"pyproject.toml": "[tool.pyright"}},
	)
	// The project's own environment need not be active.
	for _, check := range found {
		if python := projectPython(p); python != "" {
			if own, err := exec.LookPath(filepath.Join(filepath.Dir(python), check.Command[0])); err == nil {
				check.Command[0] = shown(p, own)
			}
		}
	}
	return found
}
