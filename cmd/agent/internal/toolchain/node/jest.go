package node

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/testrun"

	"countersign/cmd/agent/internal/sandbox"
)

func jest(p testrun.Project, node, args []string, l launch) *testrun.Runner {
	return packageRunner(p, "jest", "bin/jest.js", node, args, l, func(run *testrun.Run) []string {
		more := []string{"--reporters=" + sandbox.Scratch + "/jest.cjs", "--watch=false", "--watchAll=false", "--no-watchman", "--testLocationInResults"}
		if len(run.Only) == 0 {
			return more
		}
		// A coverage threshold would fail a part of the suite.
		more = append(more, "--coverage=false")
		if titles := titlePattern(p, run.Only); titles != "" && !testrun.HasFlag(args, "-t", "--testNamePattern") {
			more = append(more, "--testNamePattern="+titles)
		}
		// The user's own patterns cannot be mixed with paths.
		if !slices.ContainsFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") }) {
			more = append(append(more, "--runTestsByPath"), files(run.Only)...)
		}
		return more
	})
}
