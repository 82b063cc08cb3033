package golang

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/toolchain/schemata"
	"countersign/cmd/agent/internal/run/worker"
)

const workerHelper = "--countersign-go-worker"

// switchFile is added to each package that has an edit.
const switchFile = `package %s

import (
	countersignos "os"
	countersignstrconv "strconv"
)

var countersignEdit, _ = countersignstrconv.Atoi(countersignos.Getenv("` + schemata.Variable + `"))
`

var (
	errorPlace     = testrun.Pattern(`(?m)^(\S+\.go):(\d+):`)
	complaintPlace = testrun.Pattern(`(?m)^\s+\S+_test\.go:(\d+)`)
	label          = testrun.Pattern(`(?m)^\s*(\w+):\s*(?://.*)?$`)
	failedTest     = testrun.Pattern(`(?m)^\s*--- FAIL: .*\n`)
)

// A workerPlan is what the worker helper is to build and run.
type workerPlan struct {
	Program, Dir string
	Flags, Args  []string
	Packages     []testedPackage

	scratch string
}

type testedPackage struct{ Group, Dir string }

// worker is for the tests of the first test's command.
func (s series) worker(tests []testrun.Test) *worker.Plan {
	i := slices.IndexFunc(s, func(cmd command) bool { return len(cmd.testsAmong(tests[:1])) > 0 })
	if i < 0 {
		return nil
	}
	cmd := s[i]
	own := workerPlan{Program: cmd.program, Dir: cmd.dir, Flags: cmd.flags, Args: cmd.rest[min(1, len(cmd.rest)):]}
	for _, group := range testrun.Groups(cmd.testsAmong(tests)) {
		own.Packages = append(own.Packages, testedPackage{group, cmd.folder(packageOf(group))})
	}
	planFile, _ := json.Marshal(own) // it has only strings
	plan := schemata.Plan()
	plan.LeavesOut = slices.DeleteFunc(testrun.Groups(tests), func(group string) bool { return group == cmd.group(packageOf(group)) })
	plan.Job = sandbox.Job{
		Argv: []string{sandbox.Self, workerHelper, sandbox.Scratch}, Uses: cmd.program,
		Env: append([]string{"GOPROXY=off"}, cmd.env...), Helpers: map[string][]byte{planName: planFile},
	}
	return plan
}

func serveWorker(args []string) error {
	if len(args) != 1 {
		return errors.New("the worker helper takes the scratch folder")
	}
	plan := &workerPlan{scratch: args[0]}
	data, err := os.ReadFile(filepath.Join(plan.scratch, planName))
	if err := errors.Join(err, json.Unmarshal(data, plan)); err != nil {
		return err
	}
	return schemata.Serve(os.Stdin, os.Stdout, &schemata.Compiler{
		Extension: ".go", Declares: spec.Phrases{":=", "var ", "const "}, Refuses: hasLabel, Switch: writeSwitch,
		Build: plan.build, Command: plan.command, Read: readFailure,
	})
}

func hasLabel(code string) bool {
	return slices.ContainsFunc(label().FindAllStringSubmatch(code, -1), func(m []string) bool { return m[1] != "default" })
}

// writeSwitch uses "if", since a "switch" would catch a break.
func writeSwitch(edits []int) (opening string, branches []string, ending string) {
	var others []string
	for _, edit := range edits {
		others = append(others, fmt.Sprint("countersignEdit != ", edit))
		branches = append(branches, fmt.Sprintf("} else if countersignEdit == %d {", edit))
	}
	branches[len(edits)-1] = "} else {"
	return "if " + strings.Join(others, " && ") + " {", branches, "}"
}

func (p *workerPlan) program(i int) string { return filepath.Join(p.scratch, fmt.Sprintf("%d.exe", i)) }

// pattern names a folder of the workspace to the go command.
func (p *workerPlan) pattern(dir string) string {
	rel, _ := filepath.Rel(p.Dir, dir) // both are relative
	return "./" + filepath.ToSlash(rel)
}

func (p *workerPlan) build(files []string) (complaints []schemata.Complaint, built bool) {
	args := []string{"test", "-c", "-vet=off", "-ldflags=-s -w"}
	for _, file := range files {
		tree, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.PackageClauseOnly)
		if err != nil || os.WriteFile(path.Dir(file)+"/countersign_switch.go", fmt.Appendf(nil, switchFile, tree.Name.Name), 0o600) != nil {
			return nil, false
		}
		// List every error, and spend no time on code that runs once.
		args = append(args, "-gcflags="+p.pattern(path.Dir(file))+"=-e -N -l -dwarf=false")
	}
	for i, pkg := range p.Packages {
		cmd := exec.Command(p.Program, slices.Concat(args, p.Flags, []string{"-o", p.program(i), p.pattern(pkg.Dir)})...)
		cmd.Dir = p.Dir
		if output, err := cmd.CombinedOutput(); err != nil {
			for _, m := range errorPlace().FindAllStringSubmatch(string(output), -1) {
				line, _ := strconv.Atoi(m[2])
				complaints = append(complaints, schemata.Complaint{{Path: path.Join(p.Dir, filepath.ToSlash(m[1])), Line: line}})
			}
			return complaints, false
		}
	}
	return nil, true
}

func (p *workerPlan) command(ctx context.Context, test worker.Test) *exec.Cmd {
	i := slices.IndexFunc(p.Packages, func(pkg testedPackage) bool { return pkg.Group == test.Group })
	if i < 0 {
		return nil
	}
	args := []string{"-test.paniconexit0", "-test.run=" + testrun.AnyOf([]string{test.Key})}
	if testrun.HasFlag(p.Flags, "-short") {
		args = append(args, "-test.short")
	}
	cmd := exec.CommandContext(ctx, p.program(i), append(args, p.Args...)...)
	cmd.Dir = p.Packages[i].Dir
	return cmd
}

// readFailure leaves out what changes from run to run: times, and a panic's stack.
func readFailure(output string) worker.Check {
	places := complaintPlace().FindAllStringSubmatch(output, -1)
	said, _, crashed := strings.Cut(output, "\ngoroutine ")
	check := worker.Check{Message: failedTest().ReplaceAllString(said, ""), Failures: len(places)}
	if len(places) > 0 {
		check.Line, _ = strconv.Atoi(places[0][1])
	}
	if crashed { // a crash hides the failures behind it
		check.Failures = worker.CrashFailures
	}
	return check
}
