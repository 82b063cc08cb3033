// Package maven is Maven and the JVM: `mvn test`, Surefire's reports and the local
// repository.
package maven

import (
	"context"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/testrun"

	"countersign/cmd/agent/internal/sandbox"
)

var (
	testSource  = testrun.Pattern(`/(\w+)\.(?:java|kt)$`)
	packageLine = testrun.Pattern(`(?m)^package\s+([\w.]+)`)
	totalsLine  = testrun.Pattern(`Tests run: (\d{1,6}), Failures: (\d{1,6}), Errors: (\d{1,6})`)
	stackFrame  = testrun.Pattern(`(?m)^\s*at (?:\S+/)?((?:[\w$]+\.)*)[\w$]+\.[\w$<>]+\(([\w$]+\.\w+):(\d+)\)`)
	methodName  = testrun.Pattern(`^[\p{L}\d_$]+`)
	runningLine = testrun.Pattern(`^(?:\[INFO\] )?Running ([\w.$]+)$`)
	errorLine   = testrun.Pattern(`^\[(?:ERROR|FATAL)\] +(.*)`)
	adviceLine  = testrun.Pattern(`^(COMPILATION ERROR|-> \[Help|To see the full|Re-run Maven|For more information|\[Help|After correcting|mvn <|$)`)
)

// Toolchain returns what is known of Maven.
func Toolchain() testrun.Toolchain {
	return testrun.Toolchain{
		Detect:    detect,
		Recognise: recognise,
		Programs: map[string]testrun.Program{
			"mvn":  {Install: "Maven", Guarded: guarded()},
			"mvnw": {Guarded: guarded()},
		},
		TempFolders: `junit-?\d{6,}`,
		Needs:       needs,
	}
}

func guarded() []string {
	return []string{"**/{pom.xml,junit-platform.properties,testng.xml}", ".mvn/**", "mvnw{,.cmd}"}
}

func detect(p testrun.Project) *testrun.Runner {
	if !p.Has("pom.xml") {
		return nil
	}
	return recognise(p, []string{"mvn", "test"})
}

func recognise(_ testrun.Project, argv []string) *testrun.Runner {
	if name := testrun.ProgramName(argv[0]); name != "mvn" && name != "mvnw" {
		return nil
	}
	return &testrun.Runner{
		Name: "maven", Command: argv, Program: argv[0],
		Guarded: guarded(),
		Start:   func(ctx context.Context, run *testrun.Run) error { return start(ctx, run, argv) },
		HoldsTests: func(file string) bool {
			return strings.Contains("/"+file, "/src/test/") && testSource().MatchString(file)
		},
		Select: selectClass,
	}
}

// selectClass picks a file's class whole, since a report may name a method by its
// display name.
func selectClass(file, text string, _ testrun.Name) []testrun.Test {
	if !strings.Contains(text, "Test") {
		return nil
	}
	class := testSource().FindStringSubmatch(file)[1]
	if m := packageLine().FindStringSubmatch(text); m != nil {
		class = m[1] + "." + class
	}
	return []testrun.Test{{Key: class}}
}

func start(ctx context.Context, run *testrun.Run, argv []string) error {
	flags := []string{"--offline", "--batch-mode", "-Dstyle.color=never", "-DtrimStackTrace=false"}
	if !testrun.HasFlag(argv, "-ff", "--fail-fast", "-fn", "--fail-never") {
		flags = append(flags, "--fail-at-end")
	}
	if len(run.Only) > 0 && !testrun.HasFlag(argv, "-Dtest") {
		var classes []string
		for _, class := range testrun.Keys(run.Only) {
			classes = append(classes, class, class+"$*")
		}
		flags = append(flags, "-Dtest="+strings.Join(classes, ","), "-Dsurefire.failIfNoSpecifiedTests=false")
	}
	log := buildLog{run: run, errors: testrun.Capture{Keep: testrun.MaxOutput / 2}}
	lines := &testrun.LineWriter{Each: log.line}
	job := sandbox.Job{Argv: slices.Concat(argv[:1], flags, argv[1:]), Stdout: lines}
	// Maven's own JVM ends long before its optimising compiler pays off.
	if os.Getenv("MAVEN_OPTS") == "" {
		job.Env = []string{"MAVEN_OPTS=-XX:TieredStopAtLevel=1"}
	}
	for _, module := range []string{"", "/*", "/*/*", "/*/*/*"} {
		job.Collect = append(job.Collect, sandbox.Root+module+"/target/*-reports/TEST-*.xml")
	}
	if err := run.Exec(ctx, job); err != nil {
		return err
	}
	lines.Flush()
	run.ReadJUnit(func(report string, c testrun.JUnitCase) testrun.Test { return testOf(run, report, c) })
	log.conclude()
	return nil
}

// testOf finds the frames of a Java trace in the module that the report is from.
func testOf(run *testrun.Run, report string, c testrun.JUnitCase) testrun.Test {
	t, trace := c.Test()
	module := path.Dir(path.Dir(path.Dir(report)))
	var dirs []string
	for _, dir := range []string{"src/test/java", "src/main/java", "src/test/kotlin", "src/main/kotlin", "src", "test"} {
		dirs = append(dirs, path.Join(module, dir))
	}
	for _, m := range stackFrame().FindAllStringSubmatch(trace, -1) {
		line, _ := strconv.Atoi(m[3])
		t.Frames = testrun.AddPlace(t.Frames, testrun.Place{Path: run.File(strings.ReplaceAll(m[1], ".", "/")+m[2], dirs...), Line: line})
	}
	t.Place, _ = testrun.Outermost(t.Frames, func(string) bool { return true })
	t.Short = methodName().FindString(c.Name)
	// The class attribute may be a display name; the file's name is not.
	t.Key, _, _ = strings.Cut(strings.TrimSuffix(strings.TrimPrefix(path.Base(report), "TEST-"), ".xml"), "$")
	return t
}
