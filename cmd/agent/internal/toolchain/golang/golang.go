// Package golang is the Go toolchain: `go test`, its build cache and its coverage.
package golang

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/testrun"

	"countersign/cmd/agent/internal/sandbox"
)

// maxResumes bounds the extra runs that reach the tests behind a panic.
const maxResumes = 8

const longestArgument = 15000 // two of them fit a command line on Windows

var (
	moduleLine = testrun.Pattern(`(?m)^\s*module\s+"?([^\s"]+)`)
	useLine    = testrun.Pattern(`(?m)^\s*(?:use\s+"?([^\s"(]+)|"?([.\w/-]+)"?\s*(?://.*)?$)`)
)

// Toolchain returns what is known of Go.
func Toolchain() testrun.Toolchain {
	return testrun.Toolchain{
		Detect:    detect,
		Recognise: recognise,
		Programs: map[string]testrun.Program{
			"go":            {Install: "Go", Guarded: guarded()},
			"golangci-lint": {Guarded: append(guarded(), "**/.golangci.*")},
			"staticcheck":   {Guarded: append(guarded(), "**/staticcheck.conf")},
		},
		TempFolders: `(?:Test\w+|go-build)\d{6,}`,
		Needs:       needs,
		Helpers:     map[string]sandbox.Helper{cacheHelper: serveCache, traceHelper: runTracePlan},
	}
}

// command is a `go test` command, taken apart.
type command struct {
	project  testrun.Project
	program  string
	flags    []string
	packages []string
	rest     []string          // from -args on
	modules  map[string]string // module path to folder
}

func guarded() []string {
	return []string{"**/{go.mod,go.work}"}
}

func detect(p testrun.Project) *testrun.Runner {
	argv := []string{"go", "test"}
	for _, dir := range modules(p) {
		argv = append(argv, "./"+path.Join(dir, "..."))
	}
	if len(argv) == 2 {
		return nil
	}
	slices.Sort(argv[2:])
	return recognise(p, argv)
}

// modules returns the folder of each of the project's modules, by its path.
func modules(p testrun.Project) map[string]string {
	dirs := []string{"."}
	for _, use := range useLine().FindAllStringSubmatch(p.Text("go.work"), -1) {
		dirs = append(dirs, path.Clean(use[1]+use[2]))
	}
	found := map[string]string{}
	for _, dir := range dirs {
		if text := p.Text(path.Join(dir, "go.mod")); text != "" {
			if m := moduleLine().FindStringSubmatch(text); m != nil {
				found[m[1]] = dir
			}
		}
	}
	return found
}

func recognise(p testrun.Project, argv []string) *testrun.Runner {
	if len(argv) < 2 || testrun.ProgramName(argv[0]) != "go" || argv[1] != "test" || testrun.HasFlag(argv, "-C") {
		return nil
	}
	switches := strings.Fields("a asan artifacts benchmem buildvcs c cover failfast fullpath json linkshared modcacherw msan n race short trimpath v work x")
	cmd := command{project: p, program: argv[0], modules: modules(p)}
	for args := argv[2:]; len(args) > 0; args = args[1:] {
		switch arg := args[0]; {
		case arg == "-args":
			cmd.rest, args = args, args[:1]
		case !strings.HasPrefix(arg, "-"):
			cmd.packages = append(cmd.packages, arg)
		case len(args) > 1 && !strings.Contains(arg, "=") && !strings.HasPrefix(args[1], "-") && !slices.Contains(switches, strings.TrimLeft(arg, "-")):
			cmd.flags, args = append(cmd.flags, arg, args[1]), args[1:]
		default:
			cmd.flags = append(cmd.flags, arg)
		}
	}
	return &testrun.Runner{
		Name: "go test", Command: argv, Program: argv[0], Guarded: guarded(),
		Start: cmd.start, Trace: cmd.trace, TraceBuilds: true,
		HoldsTests: holdsTests, Select: cmd.selectTests,
	}
}

// job returns the command for the given packages. The user's flags come after
// ours, and so win.
func (cmd command) job(packages []string, flags ...string) sandbox.Job {
	if slices.Contains(packages, "command-line-arguments") {
		packages = cmd.packages
	}
	return sandbox.Job{
		Argv: slices.Concat([]string{cmd.program, "test", "-count=1"}, flags, packages, cmd.flags, cmd.rest),
		Env:  []string{"GOPROXY=off"},
	}
}

func (cmd command) start(ctx context.Context, run *testrun.Run) error {
	packages, flags := cmd.packages, []string(nil)
	if len(run.Only) > 0 {
		packages, flags = testrun.Groups(run.Only), []string{"-vet=off"}
		if only := "-run=" + testrun.AnyOf(testrun.Keys(run.Only)); len(only) < longestArgument {
			flags = append(flags, only)
		}
	}
	aborted, err := cmd.once(ctx, run, packages, flags...)
	if err != nil || testrun.HasFlag(cmd.flags, "-failfast", "-skip") {
		return err
	}
	return cmd.resume(ctx, run, aborted, flags)
}

// once runs the packages, and returns those that a failing test cut short.
func (cmd command) once(ctx context.Context, run *testrun.Run, packages []string, flags ...string) (aborted []string, err error) {
	// Go's own limit comes first, because only it says where a test hangs.
	limit := run.TimeLeft() - min(run.TimeLeft()/4, 10*time.Second)
	job := cmd.job(packages, append(flags, "-json", fmt.Sprintf("-timeout=%v", limit))...)
	log := newLog(run)
	lines := &testrun.LineWriter{Each: log.line}
	job.Stdout, job.Stderr = lines, log
	if err := run.Exec(ctx, job); err != nil {
		return nil, err
	}
	lines.Flush()
	return log.conclude(cmd), nil
}

// resume runs the tests that a panic kept from starting. Otherwise a patch
// that mends the panic would be blamed for every failure behind it.
func (cmd command) resume(ctx context.Context, run *testrun.Run, aborted, flags []string) error {
	for i := 0; i < min(len(aborted), maxResumes) && !run.Result.TimedOut; i++ {
		ran := slices.DeleteFunc(slices.Clone(run.Tests), func(t testrun.Test) bool { return t.Group != aborted[i] })
		skip := "-skip=" + testrun.AnyOf(testrun.Keys(ran))
		waiting := slices.ContainsFunc(run.Only, func(t testrun.Test) bool {
			return t.Group == aborted[i] && !slices.Contains(testrun.Keys(ran), t.Key)
		})
		if len(skip) > longestArgument || len(run.Only) > 0 && !waiting {
			continue
		}
		first, finished := run.Result, run.Finished
		again, err := cmd.once(ctx, run, aborted[i:i+1], slices.Concat(flags, []string{"-vet=off", skip})...)
		if err != nil {
			return err
		}
		aborted = append(aborted, again...)
		run.Result.ExitCode, run.Finished = first.ExitCode, run.Finished && finished
	}
	return nil
}
