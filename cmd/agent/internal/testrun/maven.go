package testrun

import (
	"context"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/sandbox"
)

var (
	javaFrame    = pattern(`(?m)^\s*at (?:\S+/)?((?:[\w$]+\.)*)[\w$]+\.[\w$<>]+\(([\w$]+\.\w+):(\d+)\)`)
	javaMethod   = pattern(`^[\p{L}\d_$]+`)
	mavenRunning = pattern(`^(?:\[INFO\] )?Running ([\w.$]+)$`)
	mavenError   = pattern(`^\[(?:ERROR|FATAL)\] +(.*)`)
	mavenAdvice  = pattern(`^(COMPILATION ERROR|-> \[Help|To see the full|Re-run Maven|For more information|\[Help|After correcting|mvn <|$)`)
)

func mavenGuards() []string {
	return []string{"**/{pom.xml,junit-platform.properties,testng.xml}", ".mvn/**", "mvnw{,.cmd}"}
}

func detectMaven(p project) *runner {
	if !p.has("pom.xml") {
		return nil
	}
	return mavenFrom(p, []string{"mvn", "test"})
}

func mavenFrom(_ project, argv []string) *runner {
	if name := programName(argv[0]); name != "mvn" && name != "mvnw" {
		return nil
	}
	return &runner{
		name: "maven", command: argv, program: argv[0],
		guarded: mavenGuards(),
		run:     func(ctx context.Context, a *attempt) error { return runMaven(ctx, a, argv) },
	}
}

func runMaven(ctx context.Context, a *attempt, argv []string) error {
	flags := []string{"--offline", "--batch-mode", "-Dstyle.color=never", "-DtrimStackTrace=false"}
	if !hasFlag(argv, "-ff", "--fail-fast", "-fn", "--fail-never") {
		flags = append(flags, "--fail-at-end")
	}
	if len(a.Only) > 0 && !hasFlag(argv, "-Dtest") {
		// Whole classes, since a report may name a method by its display name.
		classes := distinct(a.Only, func(t Test) string { return t.key + "," + t.key + "$*" })
		flags = append(flags, "-Dtest="+strings.Join(classes, ","), "-Dsurefire.failIfNoSpecifiedTests=false")
	}
	log := mavenLog{a: a, errors: capture{keep: maxOutput / 2}}
	lines := &lineWriter{each: log.line}
	job := sandbox.Job{Argv: slices.Concat(argv[:1], flags, argv[1:]), Stdout: lines}
	// Maven's own JVM ends long before its optimising compiler pays off.
	if os.Getenv("MAVEN_OPTS") == "" {
		job.Env = []string{"MAVEN_OPTS=-XX:TieredStopAtLevel=1"}
	}
	for _, module := range []string{"", "/*", "/*/*", "/*/*/*"} {
		job.Collect = append(job.Collect, sandbox.Root+module+"/target/*-reports/TEST-*.xml")
	}
	if err := a.exec(ctx, job); err != nil {
		return err
	}
	lines.flush()
	a.readJUnit(a.javaTest)
	log.conclude()
	return nil
}

// mavenLog follows Maven's output for what the reports do not hold.
type mavenLog struct {
	a       *attempt
	errors  capture
	running string // the class that has started and not ended
}

func (l *mavenLog) line(raw []byte) {
	line := plain(string(raw))
	if !strings.HasPrefix(line, "[INFO] ") || strings.Contains(line, "est") {
		l.a.output.add(line + "\n")
	}
	if m := mavenRunning().FindStringSubmatch(line); m != nil {
		l.running = m[1]
	} else if strings.Contains(line, "Tests run: ") && strings.HasSuffix(line, " in "+l.running) {
		l.running = ""
	} else if m := mavenError().FindStringSubmatch(line); m != nil && !mavenAdvice().MatchString(m[1]) {
		l.errors.add(m[1] + "\n")
	}
}

func (l *mavenLog) conclude() {
	a, errors := l.a, l.errors.String()
	crashed := strings.Contains(errors, "The forked VM terminated")
	switch {
	case crashed || a.result.TimedOut || a.result.Limit != "":
		a.finished = false
		if l.running != "" {
			a.tests = append(a.tests, Test{Name: l.running, Short: l.running, Outcome: Fail, Message: a.interruption(), key: l.running})
		}
	case a.result.ExitCode == 0:
		a.finished = a.finished || len(a.result.Files) == 0
	case strings.Contains(errors, "in offline mode"):
		a.missing = "Maven has not downloaded what this project needs; run once: mvn test"
	case strings.Contains(errors, "Compilation failure"):
		// The goal's own failure repeats the compiler's errors, with their details.
		_, a.broken, _ = strings.Cut(errors, "Compilation failure")
		a.broken = strings.TrimPrefix(a.broken, ": Compilation failure:")
		if strings.TrimSpace(a.broken) == "" {
			a.broken = errors
		}
	case len(a.tests) == 0 && errors != "":
		a.broken = errors
	}
}

// javaTest finds the frames of a Java trace in the module that the report is from.
func (a *attempt) javaTest(report string, c junitCase) Test {
	t, trace := c.test()
	module := path.Dir(path.Dir(path.Dir(report)))
	var dirs []string
	for _, dir := range []string{"src/test/java", "src/main/java", "src/test/kotlin", "src/main/kotlin", "src", "test"} {
		dirs = append(dirs, path.Join(module, dir))
	}
	for _, m := range javaFrame().FindAllStringSubmatch(trace, -1) {
		line, _ := strconv.Atoi(m[3])
		t.Frames = addPlace(t.Frames, Place{a.file(strings.ReplaceAll(m[1], ".", "/")+m[2], dirs...), line})
	}
	t.Place, _ = outermost(t.Frames, func(string) bool { return true })
	t.Short = javaMethod().FindString(c.Name)
	// The class attribute may be a display name; the file's name is not.
	t.key, _, _ = strings.Cut(strings.TrimSuffix(strings.TrimPrefix(path.Base(report), "TEST-"), ".xml"), "$")
	return t
}
