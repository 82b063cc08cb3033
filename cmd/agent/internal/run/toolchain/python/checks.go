package python

import "countersign/cmd/agent/internal/run/testrun"

func checks(p testrun.Project) []testrun.Check {
	type byFile = map[string]string
	return p.InUse(
		testrun.Checker{Name: "ruff", Command: "ruff check .", Files: "ruff.toml .ruff.toml", Tables: byFile{"pyproject.toml": "tool.ruff"}},
		testrun.Checker{Name: "flake8", Command: "flake8", Files: ".flake8", Sections: byFile{"setup.cfg": "[flake8]", "tox.ini": "[flake8]"}},
		testrun.Checker{Name: "mypy", Command: "mypy .", Files: "mypy.ini .mypy.ini", Tables: byFile{"pyproject.toml": "tool.mypy"}, Sections: byFile{"setup.cfg": "[mypy]"}},
		testrun.Checker{Name: "pyright", Command: "pyright", Files: "pyrightconfig.json", Tables: byFile{"pyproject.toml": "tool.pyright"}},
	)
}
