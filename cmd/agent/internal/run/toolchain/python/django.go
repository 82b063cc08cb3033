package python

import (
	"context"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

// manageScript returns Django's manage.py, in the root or one folder down, or "".
func manageScript(p testrun.Project) string {
	found := p.Find(
		func(dir string) bool {
			holdsSamples := testrun.InTestFolder(dir) || strings.HasPrefix(dir, "example")
			return !strings.Contains(dir, "/") && !holdsSamples
		},
		func(name string) bool {
			return path.Base(name) == "manage.py" && strings.Contains(p.Text(name), "django")
		})
	if len(found) == 0 {
		return ""
	}
	return found[0]
}

// detectDjango returns nil for a project that is tested by other means: pytest, or
// tests that lie outside a site which is only a part of it.
func detectDjango(p testrun.Project, files []string) *testrun.Runner {
	script := manageScript(p)
	if script == "" || hasPytestConfig(p) {
		return nil
	}
	if wantsPytest(p, files) && pytestCanRunDjango(p) {
		return nil
	}
	args := []string{script, "test"}
	if dir := path.Dir(script); dir != "." {
		if slices.ContainsFunc(files, func(file string) bool { return !strings.HasPrefix(file, dir+"/") }) {
			return nil
		}
		args = append(args, dir)
	}
	r := django([]string{interpreter(p, "python3")}, args).runner(p)
	r.Start = listingAsSkipped(r.Start, plainTests(p, files))
	return r
}

func pytestCanRunDjango(p testrun.Project) bool {
	return p.Has("conftest.py") || declaredIn(p)["pytest-django"] != ""
}

// django returns the command for manage.py and its arguments. It drops --parallel,
// since Django's worker processes would report no test.
func django(start, args []string) command {
	py := command{start: start, module: "django"}
	for i, arg := range args {
		followsParallel := i > 0 && args[i-1] == "--parallel"
		looksLikeCount := arg == "auto" || strings.Trim(arg, "0123456789") == ""
		isCount := followsParallel && looksLikeCount
		if !isCount && !testrun.HasFlag([]string{arg}, "--parallel") {
			py.args = append(py.args, arg)
		}
	}
	return py
}

// listingAsSkipped adds the tests that Django's runner cannot see to each whole run.
func listingAsSkipped(start func(context.Context, *testrun.Run) error, unseen []testrun.Test) func(context.Context, *testrun.Run) error {
	return func(ctx context.Context, run *testrun.Run) error {
		err := start(ctx, run)
		for _, t := range unseen {
			if len(run.Only) == 0 {
				t.Outcome = testrun.Skip
				t.Message = "manage.py test runs only TestCases; this one needs pytest"
				run.Tests = append(run.Tests, t)
			}
		}
		return err
	}
}
