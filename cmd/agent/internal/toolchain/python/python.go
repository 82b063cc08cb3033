// Package python is the Python toolchain: unittest and pytest, the interpreter that
// runs them, and virtual environments.
package python

import (
	"embed"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/testrun"
)

//go:embed helpers
var helperFiles embed.FS

// Toolchain returns what is known of Python.
func Toolchain() testrun.Toolchain {
	interpreter := testrun.Program{Install: "Python 3", Guarded: guarded(), RunsScripts: true}
	return testrun.Toolchain{
		Detect:    detect,
		Recognise: recognise,
		Programs: map[string]testrun.Program{
			"python":  interpreter,
			"pypy":    interpreter,
			"py":      interpreter,
			"pytest":  {Guarded: guarded()},
			"tox":     {Guarded: guarded()},
			"nox":     {Guarded: append(guarded(), "noxfile.py")},
			"ruff":    {Guarded: append(guarded(), "**/{.,}ruff.toml")},
			"mypy":    {Guarded: append(guarded(), "{.,}mypy.ini")},
			"pyright": {Guarded: append(guarded(), "pyrightconfig.json")},
			"flake":   {Guarded: append(guarded(), ".flake8")},
			"pylint":  {Guarded: append(guarded(), "{.,}pylintrc")},
		},
		Env:            []string{"PYTHONDONTWRITEBYTECODE=1"},
		Dependencies:   []string{"site-packages", "venv", "__pycache__"},
		TempFolders:    `pytest-of-[^/\\\s]+[/\\]+pytest-\d+`,
		OutermostFirst: "Traceback (most recent call last)",
		Needs:          needs,
	}
}

func guarded() []string {
	return []string{
		"**/{conftest.py,pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,setup.cfg,pyproject.toml}",
		"**/{sitecustomize,usercustomize}.py", ".python-version", "{.venv,venv}/**",
		"{,src/}{unittest,pytest,_pytest}{.py,/**}",
	}
}

// detect looks beyond the root and its test folders only in a folder
// that is evidently a Python project, or that is nothing else.
func detect(p testrun.Project) *testrun.Runner {
	deep := !p.Claimed || p.Has("pyproject.toml", "setup.py", "setup.cfg")
	files := p.Find(
		func(dir string) bool {
			top, _, _ := strings.Cut(dir, "/")
			return testrun.InTestFolder(dir) || deep && (top == "src" || p.Has(dir+"/__init__.py") || testrun.InTestFolder(path.Base(dir)))
		},
		isTestFile)
	if wantsPytest(p, files) {
		return pytestFor(p)
	}
	if len(files) > 0 {
		return unittestFor(p, files)
	}
	return nil
}

func isTestFile(name string) bool {
	base := path.Base(name)
	return strings.HasPrefix(base, "test") && path.Ext(base) == ".py" || strings.HasSuffix(base, "_test.py")
}

// recognise knows `python -m unittest`, `python -m pytest` and `pytest`, also
// behind `uv run` and the like.
func recognise(p testrun.Project, argv []string) *testrun.Runner {
	var wrapper []string
	if len(argv) > 2 && argv[1] == "run" && slices.Contains([]string{"uv", "poetry", "pipenv", "pdm", "hatch"}, testrun.ProgramName(argv[0])) {
		wrapper, argv = argv[:2:2], argv[2:]
	}
	py := command{}
	switch m := slices.Index(argv, "-m"); {
	case testrun.ProgramName(argv[0]) == "pytest" || testrun.ProgramName(argv[0]) == "py.test":
		py = command{start: []string{interpreterOf(p, argv[0])}, module: "pytest", args: argv[1:]}
	case isPython(argv[0]) && m > 0 && m+1 < len(argv) && !slices.ContainsFunc(argv[1:m], isScript):
		py = command{start: append([]string{interpreter(p, argv[0])}, argv[1:m]...), module: argv[m+1], args: argv[m+2:]}
	}
	if py.module != "unittest" && py.module != "pytest" {
		return nil
	}
	if wrapper != nil {
		py.start = slices.Concat(wrapper, []string{"python"}, py.start[1:])
	}
	return py.runner(p)
}

func isScript(arg string) bool { return strings.HasSuffix(arg, ".py") }
