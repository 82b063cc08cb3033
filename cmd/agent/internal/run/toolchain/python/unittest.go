package python

import (
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

// unittestFor returns the runner that reaches all of the test files. Discovery
// enters only packages, so each folder without __init__.py is a start of its own.
func unittestFor(p testrun.Project, files []string) *testrun.Runner {
	var starts []string
	prefixed := false
	suffixed := false
	for _, file := range files {
		dir := path.Dir(file)
		for dir != "." && p.Has(dir+"/__init__.py") {
			dir = path.Dir(dir)
		}
		if !slices.Contains(starts, dir) {
			starts = append(starts, dir)
		}
		if strings.HasPrefix(path.Base(file), "test") {
			prefixed = true
		} else {
			suffixed = true
		}
	}
	slices.Sort(starts)
	py := command{start: []string{interpreter(p, "python3")}, module: "unittest"}
	if starts[0] != "." {
		py.args = []string{"-s", starts[0]}
	}
	if suffixed && prefixed {
		py.args = append(py.args, "-p", "*test*.py")
	} else if suffixed {
		py.args = append(py.args, "-p", "*_test.py")
	}
	if py.args != nil {
		py.args = slices.Insert(py.args, 0, "discover")
	}
	py.env = []string{"COUNTERSIGN_MORE_STARTS=" + strings.Join(starts[1:], "|")}
	return py.runner(p)
}
