package jvm

import (
	"path"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

var (
	// As in src/test/java/a/BTest.java. The group is the file's name without its extension.
	testSource  = testrun.Pattern(`(?:^|/)src/(?:test|\w+Test)/(?:.*/)?(\w+)\.(?:java|kt|groovy)$`)
	packageLine = testrun.Pattern(`(?m)^package\s+([\w.]+)`)
	otherClass  = testrun.Pattern(`(?m)^(?:[a-z]+ )*class (\w+)`)
	// As in "at a.b.C.run(C.java:3)". The groups are the package with its last dot, the file and the line.
	stackFrame = testrun.Pattern(`(?m)^\s*at (?:\S+/)?((?:[\w$]+\.)*)[\w$]+\.[^.(\n]+\(([\w$]+\.\w+):(\d+)\)`)
	methodName = testrun.Pattern(`^[\p{L}\d_$]+`)
)

// HoldsTests reports whether a file lies where the build tools look for tests.
func HoldsTests(file string) bool { return testSource().MatchString(file) }

// SelectClasses picks a file's classes whole, since a report may name a method by
// its display name.
func SelectClasses(file, text string, _ testrun.Name) []testrun.Test {
	if !strings.Contains(text, "Test") && !strings.Contains(text, "Spec") {
		return nil
	}
	prefix := ""
	if m := packageLine().FindStringSubmatch(text); m != nil {
		prefix = m[1] + "."
	}
	tests := []testrun.Test{{Key: prefix + testSource().FindStringSubmatch(file)[1]}}
	for _, m := range otherClass().FindAllStringSubmatch(text, -1) {
		tests = append(tests, testrun.Test{Key: prefix + m[1]})
	}
	return tests
}

// Method returns the name of a test without its parameters.
func Method(name string) string { return methodName().FindString(name) }

// TopClass returns the class that holds a nested one.
func TopClass(class string) string {
	top, _, _ := strings.Cut(class, "$")
	return top
}

// SourceFolders returns the folders in which a module usually has its packages.
func SourceFolders(module string) (dirs []string) {
	for _, dir := range []string{"src/test/java", "src/main/java", "src/test/kotlin", "src/main/kotlin", "src", "test"} {
		dirs = append(dirs, path.Join(module, dir))
	}
	return dirs
}

// Locate gives a test the frames of a stack trace that lie in the source folders.
func Locate(run *testrun.Run, t *testrun.Test, trace string, sourceFolders []string) {
	for _, m := range stackFrame().FindAllStringSubmatch(trace, -1) {
		line, _ := strconv.Atoi(m[3])
		file := run.File(strings.ReplaceAll(m[1], ".", "/")+m[2], sourceFolders...)
		t.Frames = testrun.AddPlace(t.Frames, testrun.Place{Path: file, Line: line})
	}
	t.Place, _ = testrun.Outermost(t.Frames, func(string) bool { return true })
}
