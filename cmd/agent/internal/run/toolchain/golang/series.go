package golang

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

// A series is commands that run one after another, each in its own folder, since
// one go command does not reach a nested module.
type series []command

func (s series) runner(typed []string) *testrun.Runner {
	return &testrun.Runner{
		Name: "go test", Command: typed, Program: s[0].program, Guarded: guarded(),
		Start: s.start, Trace: s.trace, TraceBuilds: true, Worker: s.worker,
		HoldsTests: holdsTests, Select: s.selectTests,
	}
}

// start runs each command, and leaves on the run the worst of their endings.
func (s series) start(ctx context.Context, run *testrun.Run) error {
	only := run.Only
	exitCode := 0
	finished := true
	empty := true
	defer func() { run.Only = only }()
	var missing string
	for _, cmd := range s {
		run.Only = cmd.testsAmong(only)
		if len(only) > 0 && len(run.Only) == 0 {
			continue
		}
		run.Empty = false
		if err := cmd.start(ctx, run); err != nil {
			return err
		}
		isOptional := cmd.dir != "." && len(only) == 0
		if run.Missing != "" && isOptional {
			// Few people prepare every nested module, so one must not stop the others.
			run.LeftOut = append(run.LeftOut, "the tests of "+cmd.dir+"/... were not run: "+run.Missing)
			missing = run.Missing
			run.Missing = ""
			continue
		}
		if run.Missing != "" || run.Result.CutShort() {
			return nil
		}
		if !run.Empty {
			exitCode = cmp.Or(exitCode, run.Result.ExitCode)
			empty = false
		}
		finished = finished && run.Finished
	}
	if run.BuildError == "" && !slices.ContainsFunc(run.Tests, func(t testrun.Test) bool { return t.Outcome != testrun.Skip }) {
		run.Missing = missing
	}
	run.Result.ExitCode = exitCode
	run.Finished = finished
	run.Empty = empty
	return nil
}

func (s series) trace(ctx context.Context, run *testrun.Run) error {
	only := run.Only
	defer func() { run.Only = only }()
	for _, cmd := range s {
		run.Only = cmd.testsAmong(only)
		if len(run.Only) == 0 {
			continue
		}
		if err := cmd.trace(ctx, run); err != nil {
			return err
		}
	}
	return nil
}

func (s series) selectTests(file, text string, name testrun.Name) (tests []testrun.Test) {
	for _, cmd := range s {
		tests = append(tests, cmd.selectTests(file, text, name)...)
	}
	return tests
}

// group returns the Group of a package's tests. Two nested modules may have the
// same path, so it starts with the command's folder.
func (cmd command) group(pkg string) string {
	if cmd.dir == "." {
		return pkg
	}
	return cmd.dir + ":" + pkg
}

func packageOf(group string) string { return group[strings.LastIndexByte(group, ':')+1:] }

func packagesOf(tests []testrun.Test) (packages []string) {
	for _, group := range testrun.Groups(tests) {
		packages = append(packages, packageOf(group))
	}
	return packages
}

// testsAmong returns the tests that this command runs.
func (cmd command) testsAmong(tests []testrun.Test) []testrun.Test {
	return slices.DeleteFunc(slices.Clone(tests), func(t testrun.Test) bool { return t.Group != cmd.group(packageOf(t.Group)) })
}
