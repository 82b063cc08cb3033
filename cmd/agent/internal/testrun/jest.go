package testrun

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/sandbox"
)

func jest(p project, node, args []string, l launch) *runner {
	return p.packageRunner("jest", "bin/jest.js", node, args, l, func(a *attempt) []string {
		more := []string{"--reporters=" + sandbox.Scratch + "/jest.cjs", "--watch=false", "--watchAll=false", "--no-watchman", "--testLocationInResults"}
		if len(a.Only) == 0 {
			return more
		}
		// A coverage threshold would fail a part of the suite.
		more = append(more, "--coverage=false")
		if l.through == nil && !slices.ContainsFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") }) {
			more = append(append(more, "--runTestsByPath"), distinct(a.Only, groupOf)...)
		}
		return more
	})
}
