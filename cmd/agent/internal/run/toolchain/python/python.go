// Package python is the Python toolchain: unittest, pytest and Django's runner, the
// interpreter that runs them, and its environment.
package python

import (
	"embed"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

//go:embed helpers
var helperFiles embed.FS

// Toolchain returns what is known of Python.
func Toolchain() testrun.Toolchain {
	program := testrun.Program{Install: "Python 3", Guarded: guarded(), RunsScripts: true}
	return testrun.Toolchain{
		Detect:       detect,
		Recognise:    recognise,
		ParseCommand: parseCommand,
		FindMissing: func(p testrun.Project, run *testrun.Run, failures string) {
			findMissing(p, interpreter(p, "python3"), run, failures)
		},
		Comparing:    comparing,
		Lacking:      lacking,
		BuildCommand: buildCommand,
		Versions:     versions,
		Installed:    installed,
		Checks:       checks,
		OwnPrograms:  ownPrograms,
		Programs: map[string]testrun.Program{
			"python":  program,
			"pypy":    program,
			"py":      program,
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
	deep := !p.Claimed || p.Has("pyproject.toml", "setup.py", "setup.cfg", "manage.py")
	files := p.Find(
		func(dir string) bool { return deep || testrun.InTestFolder(dir) },
		// Away from the usual places, a file of such a name may be a script.
		func(name string) bool {
			if !isTestFile(name) {
				return false
			}
			return inUsualPlace(p, name) || anyTest().MatchString(p.Text(name))
		})
	if r := detectDjango(p, files); r != nil && deep {
		return r
	}
	if wantsPytest(p, files) {
		return pytestFor(p, files)
	}
	if len(files) > 0 {
		return unittestFor(p, files)
	}
	return nil
}

func inUsualPlace(p testrun.Project, file string) bool {
	dir := path.Dir(file)
	amongTests := testrun.InTestFolder(dir) || testrun.InTestFolder(path.Base(dir))
	if dir == "." || amongTests {
		return true
	}
	return p.Has(dir + "/__init__.py")
}

func isTestFile(name string) bool {
	base := path.Base(name)
	hasTestPrefix := strings.HasPrefix(base, "test") && path.Ext(base) == ".py"
	return hasTestPrefix || strings.HasSuffix(base, "_test.py")
}

// recognise knows `python -m unittest`, `python -m pytest`, `pytest` and
// `manage.py test`, also behind `uv run` and the like.
func recognise(p testrun.Project, argv []string) *testrun.Runner {
	python, argv := unwrap(p, argv)
	py, ok := parseTestCommand(p, argv)
	if !ok {
		return nil
	}
	if python != nil {
		py.start = slices.Concat(python, py.start[1:])
	}
	return py.runner(p)
}

func parseTestCommand(p testrun.Project, argv []string) (py command, ok bool) {
	if name := testrun.ProgramName(argv[0]); name == "pytest" || name == "py.test" {
		return command{start: []string{interpreterOf(p, argv[0])}, module: "pytest", args: argv[1:], env: []string{"COUNTERSIGN_AS_SCRIPT=1"}}, true
	}
	script := slices.IndexFunc(argv, isScript)
	isManage := script >= 0 && path.Base(argv[script]) == "manage.py"
	isManageTest := isManage && slices.Index(argv, "test") == script+1
	m := slices.Index(argv, "-m")
	namesModule := m > 0 && m+1 < len(argv)
	moduleComesFirst := script < 0 || script > m
	runsModule := namesModule && moduleComesFirst
	switch {
	case isManageTest && script == 0:
		return django([]string{interpreter(p, "python3")}, argv), true
	case !isPython(argv[0]):
	case isManageTest && m < 0:
		return django(append([]string{interpreter(p, argv[0])}, argv[1:script]...), argv[script:]), true
	case runsModule && slices.Contains([]string{"unittest", "pytest"}, argv[m+1]):
		return command{start: append([]string{interpreter(p, argv[0])}, argv[1:m]...), module: argv[m+1], args: argv[m+2:]}, true
	}
	return command{}, false
}

// unwrap separates `uv run` and the like from the command that they run, and returns
// how to start their Python. That Python is started directly where it can be found,
// since in the sandbox these tools would not know their own environment.
func unwrap(p testrun.Project, argv []string) (python, inner []string) {
	if len(argv) < 3 || argv[1] != "run" {
		return nil, argv
	}
	found := ""
	length := 2
	switch testrun.ProgramName(argv[0]) {
	case "uv", "poetry":
		found = projectPython(p)
	case "pipenv", "pdm", "hatch":
	case "conda", "mamba", "micromamba":
		length = 4
		if len(argv) <= length || !slices.Contains([]string{"-n", "--name"}, argv[2]) {
			return nil, argv
		}
		found = firstPython(condaEnvironments(argv[3])...)
	default:
		return nil, argv
	}
	if found != "" {
		return []string{found}, argv[length:]
	}
	return append(argv[:length:length], "python"), argv[length:]
}

// parseCommand compiles the file, which also finds what the grammar lets through,
// such as a return outside a function.
func parseCommand(p testrun.Project, file string) []string {
	const compile = "import sys; sys.tracebacklimit = 0; compile(open(sys.argv[1], 'rb').read(), sys.argv[1], 'exec')"
	if !isScript(file) {
		return nil
	}
	return []string{interpreter(p, "python3"), "-I", "-S", "-c", compile, file}
}

func isScript(arg string) bool { return strings.HasSuffix(arg, ".py") }
