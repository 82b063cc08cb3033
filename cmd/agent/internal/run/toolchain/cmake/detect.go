package cmake

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

var (
	scriptComment = testrun.Pattern(`(?s:#\[=*\[.*?\]=*\])|(?m:^[ \t]*#.*)`)
	enablesTests  = testrun.Pattern(`(?i)\benable_testing\s*\(|\binclude\s*\(\s*CTest\s*\)`)
	addsTest      = testrun.Pattern(`(?i)\b\w*(add_\w*tests?|discover_tests)\s*\(`)
	// An option for tests that is off by default, as in option(FOO_BUILD_TESTS "…" OFF).
	// The group is its name.
	testsOption = testrun.Pattern(`(?i)\boption\s*\(\s*((?:\w+_)?(?:(?:build|enable|with)_(?:unit_?)?test(?:s|ing)?|tests))\s+"[^"]*"\s*(?:OFF|FALSE|NO|0)?\s*\)`)
)

// detect claims a project only if it has tests for CTest: CMake often just builds a
// part of a project in another language.
func detect(p testrun.Project) *testrun.Runner {
	if !p.Has(listsFile) {
		return nil
	}
	scripts := p.Find(isOwnFolder, isScript)
	testDir, enabled := enablingFolder(p, scripts)
	if !enabled || !slices.ContainsFunc(scripts, func(file string) bool { return addsTest().MatchString(script(p, file)) }) {
		return nil
	}
	plan := plan{CMake: "cmake", CTest: "ctest", Source: ".", Build: configuredBuild(p), TestDir: testDir}
	if plan.Build == "" {
		plan.Build = "build"
		for _, m := range testsOption().FindAllStringSubmatch(script(p, listsFile), -1) {
			plan.Options = append(plan.Options, "-D"+m[1]+"=ON")
		}
	}
	typed := slices.Concat(
		[]string{"cmake", "-S", ".", "-B", plan.Build}, plan.Options,
		[]string{"&&", "cmake", "--build", plan.Build},
		[]string{"&&", "ctest", "--test-dir", path.Join(plan.Build, testDir)},
	)
	return newRunner(p, typed, plan)
}

// enablingFolder returns the folder from which CTest sees the tests.
func enablingFolder(p testrun.Project, scripts []string) (dir string, found bool) {
	for _, file := range scripts {
		switch {
		case !enablesTests().MatchString(script(p, file)):
		case file == listsFile || path.Base(file) != listsFile:
			return ".", true
		case !found && strings.Contains(strings.ToLower(path.Dir(file)), "test"):
			dir, found = path.Dir(file), true
		}
	}
	return dir, found
}

// configuredBuild returns the folder in which the user last configured the project, or "".
func configuredBuild(p testrun.Project) (build string) {
	var latest fs.FileInfo
	for _, glob := range []string{"*/", "build/*/", "out/*/", "out/build/*/"} {
		caches, _ := fs.Glob(os.DirFS(p.Dir()), glob+cacheFile)
		for _, cache := range caches {
			info, err := os.Stat(p.Abs(cache))
			if err != nil || !p.Has(path.Dir(cache)+"/CMakeFiles") {
				continue
			}
			if sourceOf(p, path.Dir(cache)) != "." {
				continue
			}
			if latest == nil || info.ModTime().After(latest.ModTime()) {
				build, latest = path.Dir(cache), info
			}
		}
	}
	return build
}

// isOwnFolder leaves out other people's code, and what a build has made.
func isOwnFolder(dir string) bool {
	name := strings.ToLower(path.Base(dir))
	borrowed := []string{"third_party", "thirdparty", "third-party", "3rdparty", "extern", "external", "deps", "_deps", "pybind11", "googletest", "cmakefiles"}
	return !slices.Contains(borrowed, name) && !testrun.HasAnyPrefix(name, "cmake-build", "build-")
}

func isScript(file string) bool {
	isModule := path.Ext(file) == ".cmake" && path.Base(file) != "CTestTestfile.cmake"
	return isModule || path.Base(file) == listsFile
}

func isSource(file string) bool {
	return slices.Contains([]string{".c", ".cc", ".cpp", ".cxx", ".c++"}, strings.ToLower(path.Ext(file)))
}

// script returns the text of a CMake file without its comments, line for line.
func script(p testrun.Project, file string) string {
	return scriptComment().ReplaceAllStringFunc(p.Text(file), func(comment string) string {
		return strings.Repeat("\n", strings.Count(comment, "\n"))
	})
}
