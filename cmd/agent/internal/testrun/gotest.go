package testrun

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/sandbox"
)

// maxResumes bounds the extra runs that reach the tests behind a panic.
const maxResumes = 8

var (
	goModule = pattern(`(?m)^\s*module\s+"?([^\s"]+)`)
	goUse    = pattern(`(?m)^\s*(?:use\s+"?([^\s"(]+)|"?([.\w/-]+)"?\s*(?://.*)?$)`)
)

// goTest is a `go test` command, taken apart.
type goTest struct {
	program  string
	flags    []string
	packages []string
	rest     []string          // from -args on
	modules  map[string]string // module path to folder
}

func goGuards() []string {
	return []string{"**/{go.mod,go.work}"}
}

func detectGo(p project) *runner {
	argv := []string{"go", "test"}
	for _, dir := range p.goModules() {
		argv = append(argv, "./"+path.Join(dir, "..."))
	}
	if len(argv) == 2 {
		return nil
	}
	slices.Sort(argv[2:])
	return goFrom(p, argv)
}

func (p project) goModules() map[string]string {
	dirs := []string{"."}
	for _, use := range goUse().FindAllStringSubmatch(p.text("go.work"), -1) {
		dirs = append(dirs, path.Clean(use[1]+use[2]))
	}
	modules := map[string]string{}
	for _, dir := range dirs {
		if text := p.text(path.Join(dir, "go.mod")); text != "" {
			if m := goModule().FindStringSubmatch(text); m != nil {
				modules[m[1]] = dir
			}
		}
	}
	return modules
}

func goFrom(p project, argv []string) *runner {
	if len(argv) < 2 || programName(argv[0]) != "go" || argv[1] != "test" || hasFlag(argv, "-C") {
		return nil
	}
	switches := strings.Fields("a asan artifacts benchmem buildvcs c cover failfast fullpath json linkshared modcacherw msan n race short trimpath v work x")
	g := goTest{program: argv[0], modules: p.goModules()}
	for args := argv[2:]; len(args) > 0; args = args[1:] {
		switch arg := args[0]; {
		case arg == "-args":
			g.rest, args = args, args[:1]
		case !strings.HasPrefix(arg, "-"):
			g.packages = append(g.packages, arg)
		case len(args) > 1 && !strings.Contains(arg, "=") && !strings.HasPrefix(args[1], "-") && !slices.Contains(switches, strings.TrimLeft(arg, "-")):
			g.flags, args = append(g.flags, arg, args[1]), args[1:]
		default:
			g.flags = append(g.flags, arg)
		}
	}
	return &runner{name: "go test", command: argv, program: argv[0], guarded: goGuards(), run: g.run}
}

// job returns the command for the given packages. The user's flags come after
// ours, and so win.
func (g goTest) job(packages []string, flags ...string) sandbox.Job {
	if slices.Contains(packages, "command-line-arguments") {
		packages = g.packages
	}
	return sandbox.Job{
		Argv: slices.Concat([]string{g.program, "test", "-count=1"}, flags, packages, g.flags, g.rest),
		Env:  []string{"GOPROXY=off"},
	}
}

func (g goTest) run(ctx context.Context, a *attempt) error {
	if len(a.Only) > 0 {
		_, err := g.once(ctx, a, distinct(a.Only, groupOf), "-vet=off", "-run="+anyOf(distinct(a.Only, keyOf)))
		return err
	}
	aborted, err := g.once(ctx, a, g.packages)
	if err == nil && !hasFlag(g.flags, "-failfast", "-skip") {
		err = g.resume(ctx, a, aborted)
	}
	if err == nil && a.Cover && a.failed() && !a.result.TimedOut {
		err = g.cover(ctx, a)
	}
	return err
}

// once runs the packages, and returns those that a failing test cut short.
func (g goTest) once(ctx context.Context, a *attempt, packages []string, flags ...string) (aborted []string, err error) {
	// Go's own limit comes first, because only it says where a test hangs.
	limit := a.left() - min(a.left()/4, 10*time.Second)
	job := g.job(packages, append(flags, "-json", fmt.Sprintf("-timeout=%v", limit))...)
	log := newGoLog(a)
	lines := &lineWriter{each: log.line}
	job.Stdout, job.Stderr = lines, log
	if err := a.exec(ctx, job); err != nil {
		return nil, err
	}
	lines.flush()
	return log.conclude(g), nil
}

// resume runs the tests that a panic kept from starting. Otherwise a patch
// that mends the panic would be blamed for every failure behind it.
func (g goTest) resume(ctx context.Context, a *attempt, aborted []string) error {
	for i := 0; i < min(len(aborted), maxResumes) && !a.result.TimedOut; i++ {
		ran := slices.DeleteFunc(slices.Clone(a.tests), func(t Test) bool { return t.group != aborted[i] })
		skip := "-skip=" + anyOf(distinct(ran, keyOf))
		const longestArgument = 30000 // on Windows
		if len(skip) > longestArgument {
			continue
		}
		first, finished := a.result, a.finished
		again, err := g.once(ctx, a, aborted[i:i+1], "-vet=off", skip)
		if err != nil {
			return err
		}
		aborted = append(aborted, again...)
		a.result.ExitCode, a.finished = first.ExitCode, a.finished && finished
	}
	return nil
}

// folder returns the workspace's name for an import path, or for a file named by one.
func (g goTest) folder(importPath string) string {
	for prefix := importPath; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
		if dir, ok := g.modules[prefix]; ok {
			return path.Join(dir, importPath[len(prefix):])
		}
	}
	return "."
}

// anyOf returns a regular expression, for Go or JavaScript, that matches just these names.
func anyOf(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(name)
	}
	return "^(" + strings.Join(quoted, "|") + ")$"
}
