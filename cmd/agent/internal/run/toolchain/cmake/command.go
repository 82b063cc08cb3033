package cmake

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

// recognise knows ctest, and the build tools' target that starts it. Left alone,
// either would test the programs that were built before the patch.
func recognise(p testrun.Project, argv []string) *testrun.Runner {
	plan := plan{CMake: "cmake", CTest: "ctest"}
	dir := ""
	switch testrun.ProgramName(argv[0]) {
	case "ctest":
		if testrun.HasFlag(argv, "--build-and-test", "-S", "--script", "-D", "--dashboard", "-M", "--test-model") {
			return nil // these build by themselves
		}
		plan.CMake = sibling(argv[0], "cmake")
		plan.CTest = argv[0]
		dir, plan.TestArgs = takeFlag(argv[1:], "--test-dir")
		plan.TestArgs = withoutOutputFlags(plan.TestArgs)
		plan.Config, _ = takeFlag(argv[1:], "-C", "--build-config")
	case "cmake":
		if target, _ := takeFlag(argv[1:], "--target", "-t"); target != "test" && target != "RUN_TESTS" {
			return nil
		}
		plan.CMake = argv[0]
		plan.CTest = sibling(argv[0], "ctest")
		dir, _ = takeFlag(argv[1:], "--build")
		plan.Config, _ = takeFlag(argv[1:], "--config")
		if plan.Config != "" {
			plan.TestArgs = []string{"-C", plan.Config}
		}
	case "make", "gmake", "ninja":
		var rest []string
		dir, rest = takeFlag(argv[1:], "-C")
		if !slices.Equal(rest, []string{"test"}) || !p.Has(path.Join(dir, "CTestTestfile.cmake")) {
			return nil
		}
	default:
		return nil
	}
	err := plan.place(p, cmp.Or(dir, "."))
	if preset, _ := takeFlag(plan.TestArgs, "--preset"); preset != "" {
		err = errors.Join(err, plan.usePreset(p, preset))
	}
	runner := newRunner(p, argv, plan)
	runner.Lacks = err
	return runner
}

// takeFlag returns the value of a flag, and the other arguments.
func takeFlag(args []string, names ...string) (value string, rest []string) {
	for i, arg := range args {
		name, joined, isJoined := strings.Cut(arg, "=")
		switch {
		case !slices.Contains(names, name):
		case isJoined:
			return joined, slices.Concat(args[:i], args[i+1:])
		case i+1 < len(args):
			return args[i+1], slices.Concat(args[:i], args[i+2:])
		}
	}
	return "", slices.Clone(args)
}

// withoutOutputFlags drops those that change the format of the output, let the
// tests' own into it, or end it at the first failure.
func withoutOutputFlags(args []string) []string {
	_, args = takeFlag(args, "--output-junit")
	flags := strings.Fields("-V -VV --verbose --extra-verbose --debug --output-on-failure -Q --quiet --progress --stop-on-failure")
	return slices.DeleteFunc(args, func(arg string) bool { return slices.Contains(flags, arg) })
}

// place finds the build and the source that a folder of tests belongs to.
func (plan *plan) place(p testrun.Project, dir string) error {
	if rel, err := filepath.Rel(p.Dir(), dir); err == nil && filepath.IsAbs(dir) {
		dir = rel
	}
	dir = path.Clean(filepath.ToSlash(dir))
	plan.Build = dir
	plan.TestDir = "."
	for top := dir; top != "." && filepath.IsLocal(top); top = path.Dir(top) {
		if p.Has(path.Join(top, cacheFile)) {
			plan.Build = top
			plan.TestDir = path.Clean("." + dir[len(top):])
			break
		}
	}
	if dir == "." && !p.Has(cacheFile) {
		plan.Build = cmp.Or(configuredBuild(p), "build")
	}
	plan.Source = sourceOf(p, plan.Build)
	if plan.Source == "" {
		return fmt.Errorf("no %s in the workspace belongs to %s; configure it once: cmake -S SOURCE -B %s", listsFile, dir, dir)
	}
	return nil
}

// sourceOf returns the workspace's folder that a build is of, or "".
func sourceOf(p testrun.Project, build string) string {
	build = sandbox.Absolute(p.Dir(), build)
	settings := readSettings(build)
	// Both paths are as they were when it was configured, and the workspace may have moved since.
	if fromBuild, err := filepath.Rel(settings.value(buildKey), settings.value(sourceKey)); err == nil && settings != nil {
		source, err := filepath.Rel(p.Dir(), filepath.Join(build, fromBuild))
		if err == nil && isSourceFolder(p, source) {
			return filepath.ToSlash(source)
		}
	}
	above, err := filepath.Rel(p.Dir(), filepath.Dir(build))
	for _, source := range []string{".", filepath.ToSlash(above)} {
		if err == nil && isSourceFolder(p, source) {
			return source
		}
	}
	return ""
}

func isSourceFolder(p testrun.Project, dir string) bool {
	return filepath.IsLocal(dir) && p.Has(path.Join(dir, listsFile))
}
