package python

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/pathkind"
)

// A command runs a test framework under the helper script that reports on it.
type command struct {
	project   testrun.Project
	start     []string // the interpreter and its options
	module    string
	args      []string
	env       []string
	moreFiles []string // to load beside those of Request.Only
}

func (py command) runner(p testrun.Project) *testrun.Runner {
	py.project = p
	typed := []string{shown(p, py.start[0]), "-m", py.module}
	guards := guarded()
	if py.module == "django" {
		typed = typed[:1]
		guards = append(guards, path.Clean(py.args[0]))
	}
	return &testrun.Runner{
		Name:       py.module,
		Command:    slices.Concat(typed, py.args),
		Program:    py.start[0],
		Lacks:      py.lacks(p),
		Guarded:    guards,
		Start:      py.run,
		Trace:      py.trace,
		Worker:     py.worker,
		HoldsTests: holdsTests,
		Select:     selectTests,
	}
}

// lacks notices a virtual environment of the project's that has no pytest. Elsewhere only a run can tell.
func (py command) lacks(p testrun.Project) error {
	if py.module != "pytest" {
		return nil
	}
	for _, dir := range []string{".venv", "venv"} {
		isInUse := filepath.Dir(filepath.Dir(py.start[0])) == p.Abs(dir)
		if !isInUse || !strings.Contains(p.Text(dir+"/pyvenv.cfg"), "include-system-site-packages = false") {
			continue
		}
		if found, _ := doublestar.Glob(os.DirFS(p.Abs(dir)), "{lib/*,Lib}/site-packages/pytest{,-*}"); len(found) == 0 {
			return fmt.Errorf("pytest is not installed in %s; run: %s -m pip install pytest", dir, py.start[0])
		}
	}
	return nil
}

// holdsTests is wider than isTestFile, since the config can name other files.
func holdsTests(name string) bool {
	if !isScript(name) || path.Base(name) == "conftest.py" {
		return false
	}
	return isTestFile(name) || pathkind.IsTest(name)
}

// selectTests leaves the choice within a file to the helper script, which gets
// the name in a file and never as an argument.
func selectTests(file, _ string, name testrun.Name) []testrun.Test {
	return []testrun.Test{{Group: file, Key: cmp.Or(strings.ReplaceAll(string(name), "\n", " "), file)}}
}

// otherFiles is how many files join those of the failing tests, for the sample of a trace.
const otherFiles = 3

func (py command) trace(ctx context.Context, run *testrun.Run) error {
	others := slices.DeleteFunc(testrun.Groups(run.Tracing.Known), func(file string) bool {
		return slices.Contains(testrun.Groups(run.Only), file)
	})
	py.moreFiles = testrun.Spread(others, otherFiles)
	if len(others) == 0 {
		py.moreFiles = siblings(py.project, testrun.Groups(run.Only))
	}
	py.env = append(slices.Clip(py.env), run.Tracing.Setting())
	return py.run(ctx, run)
}

// job starts the framework under its helper script.
func (py command) job(timeout time.Duration) sandbox.Job {
	script := "countersign_" + py.module + ".py"
	return sandbox.Job{
		Argv: slices.Concat(py.start, []string{sandbox.Scratch + "/" + script}, py.args),
		Env: slices.Concat(activation(py.start[0]), py.env, []string{
			"PYTHONDONTWRITEBYTECODE=1", "PYTHONIOENCODING=utf-8", "UV_OFFLINE=1",
			fmt.Sprintf("COUNTERSIGN_TIMEOUT=%f", timeout.Seconds()),
		}),
		Helpers: testrun.Helpers(helperFiles, script, "countersign_unittest.py", "countersign_events.py", "countersign_reporter.py",
			"countersign_choose.py", "countersign_watch.py", "countersign_trace.py", "countersign_steps.py", "countersign_values.py"),
	}
}

func (py command) run(ctx context.Context, run *testrun.Run) error {
	job := py.job(run.Timeout)
	job.Collect = []string{testrun.EventsFile}
	if run.Update != nil {
		job.Env = append(job.Env, "COUNTERSIGN_UPDATE=1")
	}
	if len(run.Only) > 0 {
		job.Helpers["only.txt"] = []byte(strings.Join(testrun.Keys(run.Only), "\n"))
		job.Helpers["files.txt"] = []byte(strings.Join(append(testrun.Groups(run.Only), py.moreFiles...), "\n"))
	}
	if err := run.Exec(ctx, job); err != nil {
		return err
	}
	run.ReadEvents()
	const noTestsCode = 5
	run.Empty = run.Result.ExitCode == noTestsCode && run.Finished
	exitedWithError := run.Result.ExitCode != 0 && !run.Result.TimedOut
	failedToStart := exitedWithError && len(run.Result.Files[testrun.EventsFile]) == 0
	if py.module == "django" && failedToStart {
		run.BuildError = run.Printed() // a system check has failed
	}
	findMissing(py.project, py.start[0], run, run.FailureText())
	return nil
}
