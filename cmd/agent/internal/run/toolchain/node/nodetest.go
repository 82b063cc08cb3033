package node

import (
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

const nodeTestName = "node --test"

// nodeReporter names the reporter by a data URL, which needs no escaping of the scratch
// folder's path. It finds the real reporter only when called: without isolation, Node
// loads this URL before the helper.
const nodeReporter = "--test-reporter=data:text/javascript,export/**/default/**/async/**/function*(s){yield*globalThis.countersignReporter(s)}"

// nodeTestArgv returns the command that starts `node --test` directly.
func (l launch) nodeTestArgv(c call, only []testrun.Test) []string {
	flags, globs := splitNodeArgs(c.args)
	ours := []string{"--require", sandbox.Scratch + "/node.cjs", nodeReporter}
	// The option drops the snapshots of every test that does not run, so all of a file's must.
	if l.updates && slices.ContainsFunc(only, func(t testrun.Test) bool { return l.Has(t.Group + ".snapshot") }) {
		return slices.Concat(c.node, ours, []string{"--test-update-snapshots"}, flags, l.files(only))
	}
	if len(only) == 0 {
		return slices.Concat(c.node, ours, flags, expand(l.Abs(l.dir), globs))
	}
	if titles := titlePattern(l.Project, only); titles != "" && !testrun.HasFlag(flags, "--test-name-pattern") {
		ours = append(ours, "--test-name-pattern="+titles)
	}
	return slices.Concat(c.node, ours, flags, l.files(only))
}

// nodeTestOptions returns the NODE_OPTIONS that reach `node --test` in a script.
// Beside the user's own reporter, each must be given a destination.
func nodeTestOptions(c call) string {
	const destination = " --test-reporter-destination=stdout"
	options := preload("node.cjs") + " " + nodeReporter
	switch {
	case testrun.HasFlag(c.args, "--test-reporter-destination"):
		return options + destination
	case testrun.HasFlag(c.args, "--test-reporter"):
		return options + destination + destination
	}
	return options
}

// splitNodeArgs separates options from files, and drops the user's reporters.
func splitNodeArgs(args []string) (flags, files []string) {
	valued := strings.Fields("-r --require --import --loader --experimental-loader -C --conditions --env-file --test-reporter " +
		"--test-reporter-destination --test-name-pattern --test-skip-pattern --test-concurrency --test-timeout --test-shard --test-isolation --experimental-test-isolation")
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		n := 1
		if len(args) > 1 && slices.Contains(valued, args[0]) {
			n = 2
		}
		if !strings.HasPrefix(args[0], "--test-reporter") && args[0] != "--watch" {
			flags = append(flags, args[:n]...)
		}
		args = args[n:]
	}
	return flags, args
}

// expand does the shell's work on globs, which Node 20 does not know.
func expand(dir string, globs []string) (files []string) {
	for _, glob := range globs {
		found, _ := doublestar.Glob(os.DirFS(dir), strings.TrimPrefix(glob, "./"), doublestar.WithNoFollow())
		found = slices.DeleteFunc(found, func(name string) bool { return strings.Contains(name, "node_modules/") })
		if len(found) == 0 {
			found = []string{glob}
		}
		files = append(files, found...)
	}
	return files
}
