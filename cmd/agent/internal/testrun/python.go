package testrun

import (
	"context"
	"embed"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"countersign/cmd/agent/internal/sandbox"
)

//go:embed helpers
var helperFiles embed.FS

// helpers returns the named scripts, to be put in a job's scratch folder.
func helpers(names ...string) map[string][]byte {
	files := map[string][]byte{}
	for _, name := range names {
		files[name], _ = helperFiles.ReadFile("helpers/" + name) // embedded, and each is run by a test
	}
	return files
}

func pythonGuards() []string {
	return []string{
		"**/{conftest.py,pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,setup.cfg,pyproject.toml}",
		"**/{sitecustomize,usercustomize}.py", ".python-version", "{.venv,venv}/**",
		"{,src/}{unittest,pytest,_pytest}{.py,/**}",
	}
}

// detectPython looks beyond the root and its test folders only in a folder
// that is evidently a Python project, or that is nothing else.
func detectPython(p project, alone bool) *runner {
	deep := alone || p.has("pyproject.toml", "setup.py", "setup.cfg")
	files := p.find(
		func(dir string) bool {
			top, _, _ := strings.Cut(dir, "/")
			return inTestFolder(dir) || deep && (top == "src" || p.has(dir+"/__init__.py") || inTestFolder(path.Base(dir)))
		},
		func(name string) bool {
			base := path.Base(name)
			return strings.HasPrefix(base, "test") && path.Ext(base) == ".py" || strings.HasSuffix(base, "_test.py")
		})
	if wantsPytest(p, files) {
		return pytestFor(p)
	}
	if len(files) > 0 {
		return unittestFor(p, files)
	}
	return nil
}

// pythonFrom knows `python -m unittest`, `python -m pytest` and `pytest`, also
// behind `uv run` and the like.
func pythonFrom(p project, argv []string) *runner {
	var wrapper []string
	if len(argv) > 2 && argv[1] == "run" && slices.Contains([]string{"uv", "poetry", "pipenv", "pdm", "hatch"}, programName(argv[0])) {
		wrapper, argv = argv[:2:2], argv[2:]
	}
	py := python{}
	switch m := slices.Index(argv, "-m"); {
	case programName(argv[0]) == "pytest" || programName(argv[0]) == "py.test":
		py = python{start: []string{p.interpreterOf(argv[0])}, module: "pytest", args: argv[1:]}
	case isPython(argv[0]) && m > 0 && m+1 < len(argv) && !slices.ContainsFunc(argv[1:m], isScript):
		py = python{start: append([]string{p.interpreter(argv[0])}, argv[1:m]...), module: argv[m+1], args: argv[m+2:]}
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

// python runs a test framework under the helper script that reports on it.
type python struct {
	start  []string // the interpreter and its options
	module string
	args   []string
	env    []string
}

func (py python) runner(p project) *runner {
	shown := strings.TrimPrefix(py.start[0], p.Dir()+string(os.PathSeparator))
	if shown == py.start[0] {
		shown = programName(shown)
	}
	return &runner{
		name:    py.module,
		command: slices.Concat([]string{shown, "-m", py.module}, py.args),
		program: py.start[0],
		lacks:   py.lacks(p),
		guarded: pythonGuards(),
		run:     py.run,
	}
}

// lacks notices a virtual environment of the project's that has no pytest. Elsewhere only a run can tell.
func (py python) lacks(p project) error {
	for _, dir := range []string{".venv", "venv"} {
		if py.module != "pytest" || filepath.Dir(filepath.Dir(py.start[0])) != p.abs(dir) ||
			!strings.Contains(p.text(dir+"/pyvenv.cfg"), "include-system-site-packages = false") {
			continue
		}
		if found, _ := doublestar.Glob(os.DirFS(p.abs(dir)), "{lib/*,Lib}/site-packages/pytest{,-*}"); len(found) == 0 {
			return fmt.Errorf("pytest is not installed in %s; run: %s -m pip install pytest", dir, py.start[0])
		}
	}
	return nil
}

func (py python) run(ctx context.Context, a *attempt) error {
	script := "countersign_" + py.module + ".py"
	job := sandbox.Job{
		Argv: slices.Concat(py.start, []string{sandbox.Scratch + "/" + script}, py.args),
		Env: append([]string{
			"PYTHONDONTWRITEBYTECODE=1", "PYTHONHASHSEED=0", "PYTHONIOENCODING=utf-8", "UV_OFFLINE=1",
			fmt.Sprintf("COUNTERSIGN_TIMEOUT=%f", a.Timeout.Seconds()),
			fmt.Sprintf("COUNTERSIGN_COVER=%t", a.Cover),
		}, py.env...),
		Helpers: helpers(script, "countersign_events.py"),
		Collect: []string{eventsFile},
	}
	if len(a.Only) > 0 {
		job.Helpers["only.txt"] = []byte(strings.Join(distinct(a.Only, keyOf), "\n"))
	}
	if err := a.exec(ctx, job); err != nil {
		return err
	}
	a.readEvents()
	const noTestsCode = 5
	a.empty = a.result.ExitCode == noTestsCode && a.finished
	return nil
}
