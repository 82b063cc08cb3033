package maven

import (
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/toolchain/jvm"
)

var (
	totalsLine     = testrun.Pattern(`Tests run: (\d{1,6}), Failures: (\d{1,6}), Errors: (\d{1,6})`)
	endedLine      = testrun.Pattern(`Tests run: .* in ([\w.$]+)$`)
	runningLine    = testrun.Pattern(`^(?:\[INFO\] )?Running ([\w.$]+)$`)
	errorLine      = testrun.Pattern(`^\[(?:ERROR|FATAL)\] +(.*)`)
	adviceLine     = testrun.Pattern(`^(COMPILATION ERROR|-> \[Help|To see the full|Re-run Maven|For more information|\[Help|After correcting|mvn <|$)`)
	wrapperFailure = testrun.Pattern(`Failed to fetch \S+apache-maven|maven\.wrapper\.(?:DefaultDownloader|Installer|MavenWrapperMain)|\.m2/wrapper/dists`)
)

// buildLog follows Maven's output for what the reports do not hold.
type buildLog struct {
	run     *testrun.Run
	errors  testrun.Capture
	running string   // the class that has started and not ended
	ended   []string // the classes, in order
}

func (l *buildLog) line(raw []byte) {
	line := testrun.Plain(string(raw))
	if !strings.HasPrefix(line, "[INFO] ") || strings.Contains(line, "est") { // as in "Test" or "test"
		l.run.Output.Add(line + "\n")
	}
	if m := endedLine().FindStringSubmatch(line); m != nil && len(l.ended) < testrun.MaxTests {
		l.ended = append(l.ended, m[1])
	}
	if m := runningLine().FindStringSubmatch(line); m != nil {
		l.running = m[1]
	} else if m := totalsLine().FindStringSubmatch(line); m != nil && strings.HasSuffix(line, " in "+l.running) {
		l.running = ""
		l.showProgress(m[1], m[2], m[3])
	} else if m := errorLine().FindStringSubmatch(line); m != nil && !adviceLine().MatchString(m[1]) {
		l.errors.Add(m[1] + "\n")
	}
}

// showProgress reports the tests of a class that has ended.
func (l *buildLog) showProgress(ran, failures, errors string) {
	total, _ := strconv.Atoi(ran)
	failed, _ := strconv.Atoi(failures)
	crashed, _ := strconv.Atoi(errors)
	for i := range total {
		if i < failed+crashed {
			l.run.Ended(testrun.Fail)
		} else {
			l.run.Ended(testrun.Pass)
		}
	}
}

func (l *buildLog) conclude() {
	run := l.run
	errors := l.errors.String()
	crashed := strings.Contains(errors, "The forked VM terminated")
	saidNothing := len(run.Tests) == 0 && errors == ""
	switch {
	case crashed || run.Result.CutShort():
		run.Finished = false
		if l.running != "" {
			run.Tests = append(run.Tests, testrun.Test{Name: l.running, Short: l.running, Outcome: testrun.Fail, Message: run.Interruption(), Key: l.running})
		}
	case run.Result.ExitCode == 0:
		run.Finished = run.Finished || len(run.Result.Files) == 0
	case strings.Contains(errors, "in offline mode"):
		run.Missing = "Maven has not downloaded what this project needs; run once: mvn test"
	case !run.AnyFailed() && jvm.MissingJDK(run.Output.String()) != "":
		run.Missing = jvm.MissingJDK(run.Output.String())
	case saidNothing && wrapperFailure().MatchString(run.Output.String()):
		run.Missing = "the wrapper has not downloaded Maven; run once: ./mvnw test"
	case strings.Contains(errors, "Compilation failure"):
		// The goal's own failure repeats the compiler's errors, with their details.
		_, run.BuildError, _ = strings.Cut(errors, "Compilation failure")
		run.BuildError = strings.TrimPrefix(run.BuildError, ": Compilation failure:")
		if strings.TrimSpace(run.BuildError) == "" {
			run.BuildError = errors
		}
	case len(run.Tests) == 0 && errors != "":
		run.BuildError = errors
	}
}
