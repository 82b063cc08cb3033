package testrun

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"countersign/cmd/agent/internal/sandbox"
)

const nodeTestName = "node --test"

// nodeTest runs `node --test`. Only selects whole files, because Node 20
// reports the other tests as skipped, and matches subtests differently.
func nodeTest(p project, argv []string, l launch) *runner {
	flags, files := splitNodeArgs(argv[1:])
	r := &runner{name: nodeTestName, program: argv[0], guarded: append(nodeGuards(), namedConfigs(flags)...)}
	r.run = func(ctx context.Context, a *attempt) error {
		// A reporter is named by a URL, and this form needs no escaping of the scratch folder's path.
		const reporter = "data:text/javascript,export/**/default/**/globalThis.countersignReporter"
		ours := []string{"--require", sandbox.Scratch + "/node.cjs", "--test-reporter=" + reporter}
		job := sandbox.Job{Helpers: helpers("events.cjs", "node.cjs", "stack.cjs")}
		if a.Cover { // finding where a test hangs costs a thread for each file
			job.Env = []string{fmt.Sprintf("COUNTERSIGN_TIMEOUT=%d", a.Timeout.Milliseconds())}
		}
		switch {
		case l.through != nil && (!l.first || len(a.Only) == 0): // else no step can have built what a rerun needs
			job.Argv, job.Env = l.through, append(job.Env, "NODE_PATH="+sandbox.Scratch, "NODE_OPTIONS=--require node.cjs "+ours[2])
		case len(a.Only) > 0:
			job.Argv = slices.Concat(argv[:1], ours, flags, distinct(a.Only, groupOf))
		default:
			job.Argv = slices.Concat(argv[:1], ours, flags, p.expand(files))
		}
		return l.run(ctx, a, job)
	}
	return r
}

// splitNodeArgs parts options from files, and drops the user's reporters.
func splitNodeArgs(args []string) (flags, files []string) {
	valued := strings.Fields("-r --require --import --loader --experimental-loader -C --conditions --env-file --test-reporter " +
		"--test-reporter-destination --test-name-pattern --test-skip-pattern --test-concurrency --test-timeout --test-shard --test-isolation")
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
func (p project) expand(globs []string) (files []string) {
	for _, glob := range globs {
		found, _ := doublestar.Glob(os.DirFS(p.Dir()), strings.TrimPrefix(glob, "./"), doublestar.WithNoFollow())
		found = slices.DeleteFunc(found, func(name string) bool { return strings.Contains(name, "node_modules/") })
		if len(found) == 0 {
			found = []string{glob}
		}
		files = append(files, found...)
	}
	return files
}
