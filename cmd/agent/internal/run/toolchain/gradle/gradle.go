// Package gradle is Gradle: `gradle test` with no network and no daemon, its wrapper
// and its home folder.
package gradle

import (
	"context"
	"embed"
	"runtime"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/toolchain/jvm"
)

//go:embed helpers
var helpers embed.FS

const initScript = "countersign.gradle"

// Toolchain returns what is known of Gradle.
func Toolchain() testrun.Toolchain {
	return testrun.Toolchain{
		Detect:    detect,
		Recognise: recognise,
		Programs: map[string]testrun.Program{
			"gradle":  {Install: "Gradle", Guarded: guarded()},
			"gradlew": {Guarded: guarded()},
		},
		Needs: needs,
	}
}

func guarded() []string {
	return []string{
		"**/*.gradle{,.kts}", "**/{gradle.properties,junit-platform.properties,testng.xml}",
		"{gradle,buildSrc,build-logic}/**", "gradlew{,.bat}",
	}
}

func detect(p testrun.Project) *testrun.Runner {
	// A project with both builds has the same tests in each.
	if p.Has("pom.xml") || !p.Has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts") {
		return nil
	}
	program := "gradle"
	switch {
	case !p.Has("gradlew") || !p.Has(wrapperSettings):
	case runtime.GOOS == "windows":
		program = `.\gradlew.bat`
	default:
		program = "./gradlew"
	}
	return recognise(p, []string{program, "test"})
}

func recognise(p testrun.Project, argv []string) *testrun.Runner {
	name := testrun.ProgramName(argv[0])
	if name != "gradle" && name != "gradlew" {
		return nil
	}
	program := argv[0]
	lacks := error(nil)
	if name == "gradlew" {
		program, lacks = unwrap(p, argv[0])
	}
	if !slices.ContainsFunc(argv[1:], testTask().MatchString) {
		// With no task that runs tests, only the exit code can tell.
		runner := p.AnyCommand(slices.Concat([]string{program, "--offline", "--no-daemon"}, argv[1:]), "")
		runner.Lacks = lacks
		return runner
	}
	launcher := slices.Concat([]string{program}, downloadedJDKs())
	if !strings.Contains(p.Text("gradle.properties"), "org.gradle.jvmargs") {
		// Gradle's own JVM ends long before its optimising compiler pays off.
		launcher = append(launcher, "-Dorg.gradle.jvmargs=-Xmx1g -XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
	}
	return &testrun.Runner{
		Name: "gradle", Command: argv, Program: program, Lacks: lacks, Guarded: guarded(),
		Start:      func(ctx context.Context, run *testrun.Run) error { return start(ctx, run, argv, launcher) },
		HoldsTests: jvm.HoldsTests, Select: jvm.SelectClasses,
	}
}

var testTask = testrun.Pattern(`^(?:[\w:.-]*:)?(?:test|check|build|\w+Tests?)$`)

func start(ctx context.Context, run *testrun.Run, typed, launcher []string) error {
	// These repeat ours, or would start a daemon, use the network, stop early or hide the lines that are read.
	dropped := strings.Fields(`--daemon --no-daemon --offline --continue --scan --refresh-dependencies
		--console=rich -q --quiet -w --warn -d --debug --configuration-cache -t --continuous --fail-fast`)
	args := slices.DeleteFunc(slices.Clone(typed[1:]), func(arg string) bool { return slices.Contains(dropped, arg) })
	flags := []string{
		"--offline", "--no-daemon", "--continue", "--init-script", sandbox.Scratch + "/" + initScript,
		"-Dorg.gradle.console=plain", "-Dorg.gradle.logging.level=lifecycle", "-Dorg.gradle.welcome=never",
		"-Dorg.gradle.configuration-cache=false", "-Dorg.gradle.unsafe.configuration-cache=false", "-Dorg.gradle.vfs.watch=false",
		"-Pkotlin.compiler.execution.strategy=in-process",
	}
	log := newLog(run, typed)
	lines := &testrun.LineWriter{Each: log.line}
	errorLines := &testrun.LineWriter{Each: log.errorLine}
	job := sandbox.Job{
		Argv:    slices.Concat(launcher, flags, args),
		Helpers: testrun.Helpers(helpers, initScript),
		Stdout:  lines, Stderr: errorLines,
	}
	job.Helpers["picked.txt"] = []byte(strings.Join(testrun.Keys(run.Only), "\n"))
	if err := run.Exec(ctx, job); err != nil || run.Missing != "" {
		return err
	}
	lines.Flush()
	errorLines.Flush()
	log.conclude()
	return nil
}
