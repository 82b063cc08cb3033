// Package fit is the developers' program that fits the weights of the ranking and the priors
// of the search's edits, and measures what each is worth. docs/weights.md says how to run it.
package fit

import (
	"fmt"
	"io"

	"countersign/cmd/agent/internal/dev/fit/edits"
	"countersign/cmd/agent/internal/dev/fit/ranking"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/toolchain"
)

// Run is the whole program, and returns its exit code.
func Run(args []string, stdout, stderr io.Writer) int {
	if code, ok := sandbox.Child(args, toolchain.Helpers()); ok {
		return code
	}
	if len(args) > 1 {
		switch args[1] {
		case "ranking":
			return ranking.Run(args[2:], stdout, stderr)
		case "edits":
			return edits.Run(args[2:], stdout, stderr)
		}
	}
	fmt.Fprintln(stderr, "usage: fit ranking|edits [flags] ...")
	return 2
}
