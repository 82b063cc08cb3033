package node

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/script"
	"countersign/cmd/agent/internal/run/testrun"
)

// A launch is a way to start test tools so that they report. A lone tool is started
// directly, which saves the start of npm and a shell. Otherwise the user's whole
// command runs, and the tools are reached through NODE_OPTIONS.
type launch struct {
	pkg
	calls    []call
	whole    []string // the user's command
	env      []string // for a tool that is started directly
	bypass   bool     // the tool is all that the command does
	first    bool     // no step before the tool's can have built what it needs
	appended bool     // the tool is reached by arguments at the end of the command
	moved    bool     // the tools run in other folders than the package's
	updates  bool     // the tools rewrite their snapshots

	commands []script.Command // of the whole command, if each is run by itself
	built    []string         // the folders of built files that the tests load
}

func (l launch) runner() *testrun.Runner {
	r := &testrun.Runner{Program: l.calls[0].node[0], Guarded: guarded(), Start: l.start}
	var names []string
	for _, c := range l.calls {
		if !slices.Contains(names, c.tool) {
			names = append(names, c.tool)
		}
		r.Guarded = append(r.Guarded, l.namedConfigs(c.args)...)
		needsPackage := c.tool != nodeTestName && !l.moved
		if r.Lacks == nil && needsPackage {
			r.Lacks = l.lacksProgram(c.tool, true)
		}
	}
	r.Name = strings.Join(names, ", ")
	if l.canPick() {
		r.HoldsTests = holdsTests
		r.Select = selectTests
	}
	if l.built != nil {
		return r // a trace or a worker would load the built files, and see no edit of their source
	}
	if l.canTrace() {
		r.Trace = l.trace
	}
	if l.hasWorker() {
		r.Worker = l.worker
	}
	return r
}

// isLoneTool reports whether there is just one test tool, and it runs in the package's folder.
func (l launch) isLoneTool() bool { return len(l.calls) == 1 && !l.moved }

// canPick is false where a tool would be handed the files of another, or of another folder.
func (l launch) canPick() bool {
	onlyMocha := !slices.ContainsFunc(l.calls, func(c call) bool { return c.tool != "mocha" })
	takesFiles := l.isLoneTool() && !l.calls[0].printsTAP()
	return onlyMocha || takesFiles
}

func (l launch) start(ctx context.Context, run *testrun.Run) error {
	only := run.Only
	if !l.canPick() {
		only = nil
	}
	l.updates = run.Update != nil
	job := l.job(only)
	if l.updates {
		job.Env = append(job.Env, "TAP_SNAPSHOT=1", "SNAPSHOT_UPDATE=1", "CHAI_JEST_SNAPSHOT_UPDATE_ALL=true")
	}
	job.Env = append(job.Env, "COUNTERSIGN_ROOT="+sandbox.Root, "npm_config_offline=true", "npm_config_update_notifier=false")
	if run.FindHangs { // that costs a thread for each file
		job.Env = append(job.Env, fmt.Sprintf("COUNTERSIGN_TIMEOUT=%d", run.Timeout.Milliseconds()))
	}
	if slices.Equal(job.Argv, l.whole) {
		run.UseScript(commandsFor(l.commands, only))
	}
	reported, err := l.exec(ctx, run, job)
	if err != nil || run.Missing != "" {
		return err
	}
	exitedWithError := run.Result.ExitCode != 0 && !run.Result.TimedOut
	failedToStart := !reported && exitedWithError
	if failedToStart && run.BuildError == "" {
		run.BuildError = run.Printed() // a bad config or import, or an earlier step of the script
	}
	l.findMissing(run, run.FailureText())
	if !run.AnyFailed() && run.Result.ExitCode != 0 {
		run.FindMissingProgram(run.Printed())
	}
	return nil
}

// exec runs the job, and returns whether a tool got as far as reporting.
func (l launch) exec(ctx context.Context, run *testrun.Run, job sandbox.Job) (reported bool, err error) {
	if l.calls[0].printsTAP() {
		reported, _, err = run.ExecTAP(ctx, job, l.dir)
		return reported && len(run.Tests) > 0, err
	}
	job.Collect = []string{testrun.EventsFile}
	if err := run.Exec(ctx, job); err != nil {
		return false, err
	}
	run.ReadEvents()
	return len(run.Result.Files[testrun.EventsFile]) > 0, nil
}

func (l launch) job(only []testrun.Test) sandbox.Job {
	job := sandbox.Job{Helpers: testrun.Helpers(helperFiles, strings.Fields("attach.cjs start.cjs events.cjs stack.cjs node.cjs jest.cjs vitest.cjs mocha.cjs")...)}
	c := l.calls[0]
	if c.tool == "mocha" && len(only) > 0 {
		job.Helpers["only.json"], _ = json.Marshal(map[string]any{"files": testrun.Groups(only), "titles": titlePattern(l.Project, only)})
	}
	entry := l.entry(c.tool)
	if l.isPlugAndPlay() {
		entry = "package:" + c.tool
	}
	canSkipOtherSteps := l.first && len(only) > 0
	startsDirectly := l.bypass || canSkipOtherSteps
	switch {
	case c.tool == nodeTestName && startsDirectly:
		job.Argv = l.inPackage(l.nodeTestArgv(c, only))
		job.Env = slices.Clip(l.env)
	case l.bypass && entry != "":
		job.Argv = l.inPackage(slices.Concat(c.node, []string{entry}, c.keptArguments(), l.ownArguments(c, only)))
		job.Env = slices.Clip(l.env)
	case l.appended:
		job.Argv = slices.Concat(l.whole, l.ownArguments(c, only))
	default:
		job.Argv = l.whole
		job.Env = l.attachments(only)
	}
	return job
}

// inPackage runs a command of node's in the package's folder, and with Plug'n'Play if it needs that.
func (l launch) inPackage(argv []string) []string {
	if l.dir == "." && !l.isPlugAndPlay() {
		return argv
	}
	return slices.Concat(argv[:1], []string{sandbox.Scratch + "/start.cjs", l.dir}, argv[1:])
}

// attachments returns the variables that reach each tool, wherever a script starts it.
func (l launch) attachments(only []testrun.Test) []string {
	options := map[string]string{}
	env := []string{l.searchPath()}
	for _, c := range l.calls {
		if c.tool == nodeTestName {
			options["node"] = nodeTestOptions(c)
			continue
		}
		options["others"] = preload("attach.cjs")
		lines := append([]string{displaced(c.tool)}, l.ownArguments(c, only)...)
		env = append(env, "COUNTERSIGN_ATTACH_"+strings.ToUpper(c.tool)+"="+strings.Join(lines, "\n"))
	}
	return slices.Concat(env, helperPath(), []string{"NODE_OPTIONS=" + strings.TrimSpace(os.Getenv("NODE_OPTIONS")+" "+options["node"]+" "+options["others"])})
}

// helperPath returns the variable, if any, that preload needs.
func helperPath() []string {
	if runtime.GOOS != "windows" {
		return nil
	}
	return []string{"NODE_PATH=" + strings.Join(append([]string{sandbox.Scratch}, filepath.SplitList(os.Getenv("NODE_PATH"))...), ";")}
}

// preload returns the option that loads a helper first. NODE_OPTIONS takes a
// backslash for an escape, so on Windows the helper is found through NODE_PATH.
func preload(helper string) string {
	if runtime.GOOS == "windows" {
		return "--require " + helper
	}
	return `--require "` + sandbox.Scratch + "/" + helper + `"`
}
