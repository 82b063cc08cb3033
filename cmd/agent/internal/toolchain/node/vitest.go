package node

import (
	"slices"

	"countersign/cmd/agent/internal/testrun"

	"countersign/cmd/agent/internal/sandbox"
)

func vitest(p testrun.Project, node, args []string, l launch) *testrun.Runner {
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return slices.Contains([]string{"run", "--run", "watch", "--watch"}, arg) })
	return packageRunner(p, "vitest", "vitest.mjs", node, args, l, func(run *testrun.Run) []string {
		more := []string{"--reporter=" + sandbox.Scratch + "/vitest.cjs", "--watch=false"}
		if len(run.Only) == 0 {
			return more
		}
		// Coverage only costs time here, but an option cannot be given twice.
		if !testrun.HasFlag(args, "--coverage", "--coverage.enabled") {
			more = append(more, "--coverage.enabled=false")
		}
		if titles := titlePattern(p, run.Only); titles != "" && !testrun.HasFlag(args, "-t", "--testNamePattern") {
			more = append(more, "--testNamePattern="+titles)
		}
		return append(more, files(run.Only)...)
	})
}
