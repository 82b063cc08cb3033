// Package maven is Maven: `mvn test`, Surefire's reports and the local
// repository.
package maven

import (
	"context"
	"os"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/toolchain/jvm"
	"countersign/cmd/agent/internal/run/worker"
)

// Toolchain returns what is known of Maven.
func Toolchain() testrun.Toolchain {
	return testrun.Toolchain{
		Detect:    detect,
		Recognise: recognise,
		Versions:  versions,
		Installed: installed,
		Programs: map[string]testrun.Program{
			"mvn":  {Install: "Maven", Guarded: guarded()},
			"mvnw": {Guarded: guarded()},
		},
		Needs:   needs,
		Helpers: map[string]sandbox.Helper{workerHelper: serveWorker},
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
		Guarded:    guarded(),
		Start:      func(ctx context.Context, run *testrun.Run) error { return start(ctx, run, argv) },
		Worker:     func(tests []testrun.Test) *worker.Plan { return planWorker(argv, tests) },
		HoldsTests: jvm.HoldsTests,
		Select:     jvm.SelectClasses,
	}
}

// jobFor returns the job that runs the classes of these tests, or all.
func jobFor(argv []string, only []testrun.Test) sandbox.Job {
	flags := []string{"--offline", "--batch-mode", "-Dstyle.color=never", "-DtrimStackTrace=false"}
	// Every test needs an outcome, also in a module that depends on one with a failure.
	flags = append(flags, "-Dmaven.test.failure.ignore=true", "-Dsurefire.skipAfterFailureCount=0")
	if !testrun.HasFlag(argv, "-ff", "--fail-fast", "-fn", "--fail-never") {
		flags = append(flags, "--fail-at-end")
	}
	if len(only) > 0 && !testrun.HasFlag(argv, "-Dtest") {
		var classes []string
		for _, class := range testrun.Keys(only) {
			classes = append(classes, class, class+"$*")
		}
		flags = append(flags, "-Dtest="+strings.Join(classes, ","), "-Dsurefire.failIfNoSpecifiedTests=false")
	}
	job := sandbox.Job{Argv: slices.Concat(argv[:1], flags, argv[1:])}
	// Maven's own JVM ends long before its optimising compiler pays off.
	if os.Getenv("MAVEN_OPTS") == "" {
		job.Env = []string{"MAVEN_OPTS=-XX:TieredStopAtLevel=1"}
	}
	return job
}

// moduleGlobs say where a module may be, from the root.
func moduleGlobs() []string { return []string{"", "/*", "/*/*", "/*/*/*"} }

func start(ctx context.Context, run *testrun.Run, argv []string) error {
	log := buildLog{run: run, errors: testrun.Capture{Keep: testrun.MaxOutput / 2}}
	lines := &testrun.LineWriter{Each: log.line}
	job := jobFor(argv, run.Only)
	job.Stdout = lines
	for _, module := range moduleGlobs() {
		job.Collect = append(job.Collect, sandbox.Root+module+"/target/*-reports/TEST-*.xml")
	}
	if err := run.Exec(ctx, job); err != nil {
		return err
	}
	lines.Flush()
	readReports(run, log.ended)
	log.conclude()
	return nil
}
