package cmake

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/testrun"
)

type files = testproject.Files

func open(t *testing.T, files files) testrun.Project {
	return testrun.Project{Workspace: testproject.Open(t, files)}
}

const tested = "enable_testing()\nadd_test(NAME a COMMAND a)\n"

func TestOnlyAProjectWithItsOwnTestsIsClaimed(t *testing.T) {
	const configured = "CMAKE_CACHEFILE_DIR:INTERNAL=/old/out/debug\nCMAKE_HOME_DIRECTORY:INTERNAL=/old\n"
	for _, c := range []struct {
		files files
		dir   string
	}{
		{files{listsFile: tested}, "build"},
		{files{listsFile: "include(CTest)", "tests/" + listsFile: "gtest_discover_tests(a)"}, "build"},
		{files{listsFile: "add_subdirectory(tests)", "tests/" + listsFile: tested}, "build/tests"},
		{files{listsFile: tested, "out/debug/" + cacheFile: configured, "out/debug/CMakeFiles/x": ""}, "out/debug"},
		{files{listsFile: "pybind11_add_module(m m.cc)", "extern/pybind11/" + listsFile: tested}, ""},
		{files{listsFile: "include(CTest)\n# add_test(NAME a COMMAND a)"}, ""},
	} {
		dir := ""
		if runner := detect(open(t, c.files)); runner != nil {
			dir = runner.Command[len(runner.Command)-1]
		}
		if dir != c.dir {
			t.Errorf("%v: tests are in %q, want %q", c.files, dir, c.dir)
		}
	}
}

func TestEachWayToStartCTestIsKnown(t *testing.T) {
	p := open(t, files{
		listsFile: tested, "build/CTestTestfile.cmake": "",
		"CMakePresets.json": `{"testPresets": [{"name": "base", "configurePreset": "dev"}, {"name": "unit", "inherits": ["base"]}]}`,
	})
	for command, want := range map[string]string{
		"ctest --test-dir build -V": "known", "cmake --build build --target test": "known", "make -C build test": "known",
		"ctest --preset unit": "known", "ctest --preset=absent": "list-presets",
		"make test": "other", "cmake --build build": "other", "ctest --build-and-test . b": "other",
	} {
		got := "other"
		if runner := recognise(p, strings.Fields(command)); runner != nil && runner.Lacks != nil {
			got = runner.Lacks.Error()
		} else if runner != nil {
			got = "known"
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestTheUsersOptionsAndDownloadsAreCarriedOver(t *testing.T) {
	root := filepath.ToSlash(t.TempDir())
	testproject.Write(t, root, files{"b/_deps/lib-src/x": "", "b/" + cacheFile: `CMAKE_CACHEFILE_DIR:INTERNAL=/old/b
CMAKE_HOME_DIRECTORY:INTERNAL=/old
FAST:BOOL=ON
DATA:UNINITIALIZED=/old/data
FETCHCONTENT_BASE_DIR:PATH=/old/b/_deps
Z_LIBRARY:FILEPATH=Z_LIBRARY-NOTFOUND
`})
	want := `set(FETCHCONTENT_SOURCE_DIR_LIB [==[ROOT/b/_deps/lib-src]==] CACHE PATH "")
set(FAST [==[ON]==] CACHE BOOL "")
set(DATA [==[ROOT/data]==] CACHE STRING "")
`
	if got := strings.ReplaceAll(carryOver(root+"/b", root), root, "ROOT"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestAKeptBuildIsUsedOnlyWhereItCanBeMadeRight(t *testing.T) {
	for changed, wantKept := range map[string]bool{"a.c": true, listsFile: false, "lib/a.so": false} {
		store, root := t.TempDir(), t.TempDir()
		build := filepath.Join(root, "build")
		testproject.Write(t, root, files{changed: "one"})
		first := newWarmBuild(store, root, build, "")
		testproject.Write(t, build, files{"a.o": ""})
		object, _ := os.Stat(filepath.Join(build, "a.o"))
		if err := errors.Join(first.save(), os.RemoveAll(build)); err != nil {
			t.Fatal(err)
		}
		// As from a backup, the file is older than what was built.
		name, past := filepath.Join(root, changed), object.ModTime().Add(-time.Hour)
		if err := errors.Join(os.WriteFile(name, []byte("two"), 0o600), os.Chtimes(name, past, past)); err != nil {
			t.Fatal(err)
		}
		if err := newWarmBuild(store, root, build, "").restore(); err != nil {
			t.Fatal(err)
		}
		source, _ := os.Stat(name)
		kept := testrun.Exists(build)
		isStale := kept && !source.ModTime().After(object.ModTime())
		if kept != wantKept || isStale {
			t.Errorf("after a change to %s: kept is %v, and the file dates from %v", changed, kept, source.ModTime())
		}
	}
}

func TestABuildThatWritesIntoTheSourceIsNotKept(t *testing.T) {
	for output, wantKept := range map[string]bool{"build/a": true, "bin/a": false} {
		root := t.TempDir()
		testproject.Write(t, root, files{"build/" + cacheFile: ""})
		warm := newWarmBuild(t.TempDir(), root, filepath.Join(root, "build"), "")
		err := warm.saveAfter(func() error {
			testproject.Write(t, root, files{output: ""})
			return nil
		})
		if err != nil || testrun.Exists(warm.recordFile()) != wantKept {
			t.Errorf("with %s: %v, and kept is not %v", output, err, wantKept)
		}
	}
}

func TestGoogleTestsGistIsItsValues(t *testing.T) {
	const printed = "Running main() from x\n[ RUN      ] A.B\nchatter\na.cc:3: Failure\nExpected equality of these values:\n  f()\n    Which is: 2\n  3\n[  FAILED  ] A.B (0 ms)\n"
	gist, _, _ := strings.Cut(message("Failed", fromFirstComplaint(printed)), "\n")
	if gist != "Expected equality of these values: f() Which is: 2 3" {
		t.Errorf("got %q", gist)
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	for printed, want := range map[string]string{
		"CMake Error at x:1 (message):\n  Could NOT find ZLIB (missing: ZLIB_LIBRARY)":          "needs ZLIB",
		"CMake Error at x:1 (project):\n  No CMAKE_CXX_COMPILER could be\n  found.":             "compiler for CXX",
		"CMake Error at FetchContent.cmake:1 (message):\n  Build step for googletest failed: 2": "not downloaded googletest; run once: cmake -S . -B build",
		"/bin/sh: 1: bison: not found":                                       "runs bison",
		"a.c:1:2: error: 'x' undeclared\n    1 | puts(\"x: not found\", x);": "",
	} {
		got := missing(plan{Source: ".", Build: "build"}, printed)
		isUnwanted := want == "" && got != ""
		if isUnwanted || !strings.Contains(got, want) {
			t.Errorf("%s: got %q", printed, got)
		}
	}
}
