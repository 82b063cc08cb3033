// Package maven is Maven: `mvn test`, Surefire's reports and the local
// repository.
package maven

import (
	"context"
	"os"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/sandbox"
	"countersign/cmd/agent/internal/testrun"
	"countersign/cmd/agent/internal/toolchain/jvm"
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
		Needs: needs,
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
		HoldsTests: jvm.HoldsTests,
		Select:     jvm.SelectClasses,
	}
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
	readReports(run, log.ended)
	log.conclude()
	return nil
}
