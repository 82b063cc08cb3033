package testrun

import (
	"slices"

	"countersign/cmd/agent/internal/sandbox"
)

func vitest(p project, node, args []string, l launch) *runner {
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return slices.Contains([]string{"run", "--run", "watch", "--watch"}, arg) })
	return p.packageRunner("vitest", "vitest.mjs", node, args, l, func(a *attempt) []string {
		more := []string{"--reporter=" + sandbox.Scratch + "/vitest.cjs", "--watch=false"}
		// A coverage threshold would fail a part of the suite, and an option cannot be given twice.
		if len(a.Only) > 0 && l.through == nil && !hasFlag(args, "--coverage", "--coverage.enabled") {
			more = append(append(more, "--coverage.enabled=false"), distinct(a.Only, groupOf)...)
		}
		return more
	})
}
