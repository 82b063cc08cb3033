// Package golang is the Go toolchain: `go test`, its build cache and its coverage.
package golang

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/run/testrun"

	"countersign/cmd/agent/internal/run/sandbox"
)

// maxResumes bounds the extra runs that reach the tests behind a panic.
const maxResumes = 8

const longestArgument = 15000 // two of them fit a command line on Windows

// Toolchain returns what is known of Go.
func Toolchain() testrun.Toolchain {
	return testrun.Toolchain{
		Detect:       detect,
		Recognise:    recognise,
		ParseCommand: parseCommand,
		Checks:       checks,
		Lacking:      lacking,
		Versions:     versions,
		Installed:    installed,
		Programs: map[string]testrun.Program{
			"go":            {Install: "Go", Guarded: guarded()},
			"golangci-lint": {Guarded: append(guarded(), "**/.golangci.*")},
			"staticcheck":   {Guarded: append(guarded(), "**/staticcheck.conf")},
		},
		TempFolders: `(?:Test\w+|go-build)\d{6,}`,
		Needs:       needs,
		Helpers:     map[string]sandbox.Helper{cacheHelper: serveCache, traceHelper: runTracePlan, parseHelper: parseFile, workerHelper: serveWorker},
	}
}

// command is a `go test` command, taken apart.
type command struct {
	project  testrun.Project
	program  string
	dir      string // where it runs
	env      []string
	flags    []string
	packages []string
	rest     []string          // from -args on
	modules  map[string]string // module path to folder
}

func guarded() []string {
	return []string{"**/{go.mod,go.work}"}
}

// BelowRoot detects Go's tests in a project whose root is not Go's. It stands apart so
// that the root's own toolchain is asked first.
func BelowRoot() testrun.Toolchain {
	return testrun.Toolchain{Detect: func(p testrun.Project) *testrun.Runner {
		if p.Has("go.mod", "go.work") {
			return nil
		}
		return everyModule(p)
	}}
}

func detect(p testrun.Project) *testrun.Runner {
	if !p.Has("go.mod", "go.work") {
		return nil
	}
	return everyModule(p)
}

// everyModule returns the runner for the root's modules and the nested ones, or nil.
func everyModule(p testrun.Project) *testrun.Runner {
	var all series
	root := command{project: p, program: "go", dir: ".", modules: modules(p, ".")}
	reached := slices.Sorted(maps.Values(root.modules))
	for _, dir := range reached {
		root.packages = append(root.packages, "./"+path.Join(dir, "..."))
	}
	if len(reached) > 0 {
		all = append(all, root)
	}
	for _, dir := range testedModules(p) {
		if !slices.Contains(reached, dir) {
			all = append(all, nestedCommand(p, dir))
		}
	}
	if len(all) == 0 {
		return nil
	}
	var typed []string
	for _, cmd := range all {
		typed = slices.Concat(typed, []string{"&&"}, cmd.env, cmd.goCommand(), []string{"test"}, cmd.packages)
	}
	return all.runner(typed[1:])
}

func nestedCommand(p testrun.Project, dir string) command {
	cmd := command{project: p, program: "go", dir: dir, packages: []string{"./..."}, modules: modules(p, dir)}
	maps.DeleteFunc(cmd.modules, func(_, at string) bool { return at != dir })
	if p.Has("go.work") && !p.Has(dir+"/go.work") {
		cmd.env = []string{"GOWORK=off"} // the go command refuses a module that go.work leaves out
	}
	return cmd
}

func recognise(p testrun.Project, typed []string) *testrun.Runner {
	argv, dir := withoutFolder(typed)
	if !isGoTest(argv) {
		return nil
	}
	if testrun.HasFlag(argv, "-C") || !filepath.IsLocal(dir) {
		return nil
	}
	cmd := command{project: p, program: argv[0], dir: dir, modules: modules(p, dir)}
	for args := argv[2:]; len(args) > 0; args = args[1:] {
		switch arg := args[0]; {
		case arg == "-args":
			cmd.rest = args
			args = args[:1]
		case strings.HasPrefix(strings.TrimLeft(arg, "-"), "failfast"): // every test needs an outcome
		case !strings.HasPrefix(arg, "-"):
			cmd.packages = append(cmd.packages, arg)
		case len(args) > 1 && takesAsValue(arg, args[1]):
			cmd.flags = append(cmd.flags, arg, args[1])
			args = args[1:]
		default:
			cmd.flags = append(cmd.flags, arg)
		}
	}
	return series{cmd}.runner(typed)
}

func isGoTest(argv []string) bool {
	if len(argv) < 2 {
		return false
	}
	return testrun.ProgramName(argv[0]) == "go" && argv[1] == "test"
}

// takesAsValue reports whether the word after a flag of `go test` is that flag's value.
func takesAsValue(flag, next string) bool {
	if strings.Contains(flag, "=") || strings.HasPrefix(next, "-") {
		return false
	}
	switches := strings.Fields("a asan artifacts benchmem buildvcs c cover failfast fullpath json linkshared modcacherw msan n race short trimpath v work x")
	return !slices.Contains(switches, strings.TrimLeft(flag, "-"))
}

// withoutFolder takes out "-C DIR", which stands just before or after "test".
func withoutFolder(argv []string) (rest []string, dir string) {
	at := slices.Index(argv, "-C")
	besideTest := at == 1 || at == 2
	if !besideTest || at+1 == len(argv) {
		return argv, "."
	}
	return slices.Concat(argv[:at], argv[at+2:]), path.Clean(filepath.ToSlash(argv[at+1]))
}

// goCommand returns the words that start the go command in the right folder.
func (cmd command) goCommand() []string {
	if cmd.dir == "." {
		return []string{cmd.program}
	}
	return []string{cmd.program, "-C", cmd.dir}
}

// job returns the command for the given packages. The user's flags come after
// ours, and so win.
func (cmd command) job(packages []string, flags ...string) sandbox.Job {
	if slices.Contains(packages, "command-line-arguments") {
		packages = cmd.packages
	}
	return sandbox.Job{
		Argv: slices.Concat(cmd.goCommand(), []string{"test", "-count=1", "-failfast=false"}, flags, packages, cmd.flags, cmd.rest),
		Env:  append([]string{"GOPROXY=off"}, cmd.env...),
	}
}

func (cmd command) start(ctx context.Context, run *testrun.Run) error {
	packages := cmd.packages
	flags := []string(nil)
	if len(run.Only) > 0 {
		packages = packagesOf(run.Only)
		flags = []string{"-vet=off"}
		if only := "-run=" + testrun.AnyOf(testrun.Keys(run.Only)); len(only) < longestArgument {
			flags = append(flags, only)
		}
	}
	if run.Update != nil {
		cmd = cmd.updating(run.Only)
	}
	aborted, err := cmd.runOnce(ctx, run, packages, flags...)
	if err != nil || testrun.HasFlag(cmd.flags, "-skip") {
		return err
	}
	return cmd.resume(ctx, run, aborted, flags)
}

// runOnce runs the packages, and returns those that a failing test cut short.
func (cmd command) runOnce(ctx context.Context, run *testrun.Run, packages []string, flags ...string) (aborted []string, err error) {
	// Go's own limit comes first, because only it says where a test hangs.
	limit := run.TimeLeft() - min(run.TimeLeft()/4, 10*time.Second)
	job := cmd.job(packages, append(flags, "-json", fmt.Sprintf("-timeout=%v", limit))...)
	log := newLog(run)
	lines := &testrun.LineWriter{Each: log.line}
	job.Stdout = lines
	job.Stderr = log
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
		ran := slices.DeleteFunc(slices.Clone(run.Tests), func(t testrun.Test) bool { return t.Group != cmd.group(aborted[i]) })
		skip := "-skip=" + testrun.AnyOf(testrun.Keys(ran))
		waiting := slices.ContainsFunc(run.Only, func(t testrun.Test) bool {
			return t.Group == cmd.group(aborted[i]) && !slices.Contains(testrun.Keys(ran), t.Key)
		})
		allWantedRan := len(run.Only) > 0 && !waiting
		if allWantedRan || len(skip) > longestArgument {
			continue
		}
		first := run.Result
		finished := run.Finished
		again, err := cmd.runOnce(ctx, run, aborted[i:i+1], slices.Concat(flags, []string{"-vet=off", skip})...)
		if err != nil {
			return err
		}
		aborted = append(aborted, again...)
		run.Result.ExitCode = first.ExitCode
		run.Finished = run.Finished && finished
	}
	return nil
}
