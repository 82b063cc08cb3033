// Package cmake is CMake and CTest. CTest builds nothing, so each run configures and
// builds first, in a folder of its own and with the options of the user's build.
package cmake

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

const (
	listsFile     = "CMakeLists.txt"
	cacheVariable = "COUNTERSIGN_CMAKE_CACHE"
)

// Toolchain returns what is known of CMake.
func Toolchain() testrun.Toolchain {
	program := testrun.Program{Install: "CMake", Guarded: guarded()}
	return testrun.Toolchain{
		Detect:    detect,
		Recognise: recognise,
		Programs:  map[string]testrun.Program{"cmake": program, "ctest": program},
		Needs:     needs,
		Helpers:   map[string]sandbox.Helper{buildHelper: buildAndTest},
	}
}

func guarded() []string {
	return []string{"**/{CMakeLists.txt,*.cmake,*.cmake.in}", "**/CMake{,User}Presets.json"}
}

func needs(home string) sandbox.Needs {
	return sandbox.Needs{
		Variables:    buildVariables(),
		Locations:    []string{"VCPKG_ROOT"},
		Readable:     sandbox.Under(home, ".cmake/packages .conan2/p .cache/CPM"),
		Installation: []string{"bin/ctest"},
		Cache: &sandbox.Cache{
			Program: "cmake", Variable: cacheVariable, Marker: listsFile,
			Locate: func(string) (seed, inside string) { return "", "" },
		},
	}
}

// buildVariables returns those that decide how a project is configured.
func buildVariables() []string {
	return strings.Fields(`CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH
		CMAKE_GENERATOR CMAKE_BUILD_TYPE CMAKE_PREFIX_PATH CMAKE_TOOLCHAIN_FILE`)
}

// newRunner returns the runner that carries out a plan.
func newRunner(p testrun.Project, typed []string, plan plan) *testrun.Runner {
	declared := sync.OnceValue(func() declarations { return findDeclarations(p) })
	return &testrun.Runner{
		Name: "ctest", Command: typed, Program: plan.CTest, Guarded: guarded(),
		Start:      func(ctx context.Context, run *testrun.Run) error { return start(ctx, run, plan, declared) },
		HoldsTests: func(file string) bool { return isScript(file) || isSource(file) },
		Select:     func(file, _ string, name testrun.Name) []testrun.Test { return declared().pick(file, name) },
	}
}

func start(ctx context.Context, run *testrun.Run, plan plan, declared func() declarations) error {
	plan.Patched = len(run.Patch) > 0
	plan.TestArgs = slices.Concat(plan.TestArgs, filter(run.Only, plan.TestArgs))
	planFile, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	log := newLog(run, plan)
	lines := &testrun.LineWriter{Each: log.line}
	job := sandbox.Job{
		// Starting with cmake makes the sandbox open its installation and its cache.
		Argv:    []string{plan.CMake, "-E", "env", sandbox.Self, buildHelper, sandbox.Scratch},
		Helpers: map[string][]byte{planName: planFile},
		Collect: []string{sandbox.Scratch + "/" + reportName},
		Stdout:  lines,
	}
	if err := run.Exec(ctx, job); err != nil || run.Missing != "" {
		return err
	}
	lines.Flush()
	log.conclude()
	for i, t := range run.Tests {
		run.Tests[i].Place = cmp.Or(t.Place, declared().byName[t.Name])
	}
	return nil
}

// filter returns the arguments that pick the tests. A second -R would replace the
// user's own, and CTest's patterns have a limit on their size and their groups.
func filter(only []testrun.Test, args []string) []string {
	const longest = 8000
	var patterns []string
	for _, t := range only {
		if t.Name != "" {
			patterns = append(patterns, "^"+quote(t.Key)+"$")
		} else {
			// A framework may add to the name that a file declares.
			patterns = append(patterns, strings.ReplaceAll(quote(t.Key), `\.`, ".*"))
		}
	}
	pattern := strings.Join(patterns, "|")
	if pattern == "" || len(pattern) > longest {
		return nil
	}
	if testrun.HasFlag(args, "-R", "--tests-regex", "--preset", "-I", "-U") {
		return nil
	}
	return []string{"-R", pattern}
}

var special = testrun.Pattern(`[\\^$.|?*+()\[\]]`)

func quote(name string) string { return special().ReplaceAllString(name, `\$0`) }

// sibling returns the program of that name from the same installation.
func sibling(program, name string) string {
	dir, _ := filepath.Split(program)
	return dir + name
}
