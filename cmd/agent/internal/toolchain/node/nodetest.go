package node

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/testrun"

	"github.com/bmatcuk/doublestar/v4"

	"countersign/cmd/agent/internal/sandbox"
)

const nodeTestName = "node --test"

// nodeTest runs `node --test`.
func nodeTest(p testrun.Project, argv []string, l launch) *testrun.Runner {
	flags, globs := splitNodeArgs(argv[1:])
	r := &testrun.Runner{
		Name: nodeTestName, Program: argv[0], Guarded: append(guarded(), namedConfigs(flags)...),
		HoldsTests: holdsTests, Select: selectTests,
	}
	r.Start = func(ctx context.Context, run *testrun.Run) error {
		// A reporter is named by a URL, and this form needs no escaping of the scratch folder's path.
		const reporter = "data:text/javascript,export/**/default/**/globalThis.countersignReporter"
		ours := []string{"--require", sandbox.Scratch + "/node.cjs", "--test-reporter=" + reporter}
		job := sandbox.Job{Helpers: testrun.Helpers(helperFiles, "events.cjs", "node.cjs", "stack.cjs")}
		if run.FindHangs { // that costs a thread for each file
			job.Env = []string{fmt.Sprintf("COUNTERSIGN_TIMEOUT=%d", run.Timeout.Milliseconds())}
		}
		switch {
		case l.through != nil && (!l.first || len(run.Only) == 0): // else no step can have built what a rerun needs
			job.Argv, job.Env = l.through, append(job.Env, "NODE_PATH="+sandbox.Scratch, "NODE_OPTIONS=--require node.cjs "+ours[2])
		case len(run.Only) > 0:
			if titles := titlePattern(p, run.Only); titles != "" && !testrun.HasFlag(flags, "--test-name-pattern") {
				ours = append(ours, "--test-name-pattern="+titles)
			}
			job.Argv = slices.Concat(argv[:1], ours, flags, files(run.Only))
		default:
			job.Argv = slices.Concat(argv[:1], ours, flags, expand(p, globs))
		}
		return l.run(ctx, run, job)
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
func expand(p testrun.Project, globs []string) (files []string) {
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
