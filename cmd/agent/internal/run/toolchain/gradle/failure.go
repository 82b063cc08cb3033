package gradle

import (
	"cmp"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/toolchain/jvm"
)

const workerExited = "the process that ran the tests exited or crashed"

var (
	workerEnded = testrun.Pattern(`Gradle Test Executor \d+' finished with|Test process encountered an unexpected problem|Could not complete execution for Gradle Test`)
	testsFailed = testrun.Pattern(`There were failing tests`)
	failedTask  = testrun.Pattern(`Execution failed for task '[^']*'`)
	noTests     = testrun.Pattern(`Task 'test' not found|No tests found for given includes|did not discover any tests`)
	// Kotlin's "e: …", or javac's "A.java:3: error: …" with the lines that quote and explain it.
	compilerError = testrun.Pattern(`(?m)^(?:e: .*|.*:\d+: error: .*(?:\n[ \t].*|\n.*\n\s*\^)*)\n`)
	scriptPlace   = testrun.Pattern(`(?:file|script) '(.+)' line: (\d+)`)
)

// explain says why a build failed, where that is more than its failing tests. errors is
// what the compilers printed, and failures is Gradle's own account.
func explain(run *testrun.Run, typed []string, errors, failures string) {
	run.Missing = missing(typed, errors+failures)
	if run.Missing != "" {
		return
	}
	onlyTests := len(testsFailed().FindAllString(failures, -1)) >= max(1, len(failedTask().FindAllString(failures, -1)))
	switch compiled := strings.Join(compilerError().FindAllString(errors, -1), ""); {
	case compiled != "":
		run.BuildError = compiled
	case workerEnded().MatchString(failures):
		run.Finished = false
		run.Problem = workerExited
	case onlyTests:
	case noTests().MatchString(failures) && len(run.Tests) == 0:
		run.Empty = true
	case len(run.Tests) > 0:
		run.Problem = failures
	default:
		run.BuildError = scriptPlace().ReplaceAllString(cmp.Or(failures, errors, "Gradle failed to start"), "file $1:$2")
	}
}

// missing returns what the build lacks on this machine or in the sandbox, with the cure, or "".
func missing(typed []string, output string) string {
	causes := testrun.Causes{
		{`Could not get unknown property '(\w+)' for Credentials|Gradle properties are missing for '(\w+)' credentials|unknown property '(\w*(?i:user|password|token|key)\w*)'`,
			"the build asks for {}, and your own gradle.properties stays out of the sandbox; " +
				"give it a stand-in with -P in test.command in .countersign.yaml"},
		{`FileLockContentionHandler|usable wildcard IP|usable local IP|SocketException: Operation not permitted`,
			"Gradle needs a loopback network, which this sandbox lacks; " +
				`see "agent doctor" for a stronger level, or set sandbox.network: true in your config`},
		{`for offline mode|in offline mode|No cached (?:version|resource)|Plugin \[id: .*\] was not found`,
			"Gradle has not downloaded what this project needs; run once: " + strings.Join(typed, " ")},
	}
	return cmp.Or(causes.In(output), jvm.MissingJDK(output))
}
