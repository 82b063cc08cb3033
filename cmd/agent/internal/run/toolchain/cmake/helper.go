package cmake

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

const (
	buildHelper = "--countersign-ctest"
	planName    = "plan.json"
	reportName  = "ctest.xml"
	ownBuild    = "countersign-build"
	stepMark    = "countersign step: "
	mostJobs    = 8 // more compilers at once would exceed the sandbox's cap on memory
)

// The steps, which the helper announces.
const (
	configureStep = "configure"
	buildStep     = "build"
	testStep      = "test"
)

// A plan is what the helper is to do. Folders are relative to the workspace.
type plan struct {
	CMake, CTest  string
	Source, Build string // the user's build, which need not exist
	TestDir       string // within the build
	Preset        string // if set, the helper configures with it, and builds where it says
	Config        string // for a generator that has several
	Options       []string
	TestArgs      []string
	Patched       bool
}

// buildAndTest runs in the sandbox, in the workspace, and is given the scratch folder.
func buildAndTest(args []string) error {
	if len(args) != 1 {
		return errors.New("the CTest helper takes the scratch folder")
	}
	scratch := args[0]
	data, err := os.ReadFile(filepath.Join(scratch, planName))
	if err != nil {
		return err
	}
	var plan plan
	if err := json.Unmarshal(data, &plan); err != nil {
		return err
	}
	build := plan.buildBeside
	if plan.Preset != "" {
		build = plan.buildPreset
	}
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	testDir, err := build(root, scratch)
	if err != nil {
		return err
	}
	announce(testStep)
	ctest := command(plan.CTest, slices.Concat(plan.TestArgs, []string{"--output-junit", filepath.Join(scratch, reportName)})...)
	ctest.Dir = testDir
	return ctest.Run()
}

// buildBeside builds in a new folder at the depth of the user's, where tests find
// their data by the same relative paths. It returns the folder to run CTest in.
func (plan plan) buildBeside(root, scratch string) (testDir string, err error) {
	source := filepath.Join(root, plan.Source)
	userBuild := sandbox.Absolute(root, plan.Build)
	build := userBuild
	if !filepath.IsLocal(plan.Build) || plan.Build == "." {
		build = filepath.Join(root, ownBuild)
	} else if testrun.Exists(userBuild) {
		build = filepath.Join(filepath.Dir(userBuild), ownBuild)
	}
	script := carryOver(userBuild, source)
	scriptFile, err := writeScript(scratch, script)
	if err != nil {
		return "", err
	}
	warm := newWarmBuild(os.Getenv(cacheVariable), root, build, fmt.Sprint(plan.CMake, source, plan.Options, plan.Config, script))
	if err := warm.restore(); err != nil {
		return "", err
	}
	announce(configureStep)
	if err := command(plan.CMake, slices.Concat([]string{"-C", scriptFile, "-S", source, "-B", build}, plan.Options)...).Run(); err != nil {
		return "", err
	}
	testDir = filepath.Join(build, plan.TestDir)
	if plan.Patched {
		return testDir, plan.build(build)
	}
	return testDir, warm.saveAfter(func() error { return plan.build(build) })
}

func writeScript(scratch, script string) (name string, err error) {
	name = filepath.Join(scratch, "settings.cmake")
	return name, os.WriteFile(name, []byte(script), 0o600)
}

func (plan plan) build(dir string) error {
	announce(buildStep)
	args := []string{"--build", dir, "--parallel", strconv.Itoa(min(runtime.NumCPU(), mostJobs))}
	if plan.Config != "" {
		args = append(args, "--config", plan.Config)
	}
	return command(plan.CMake, args...).Run()
}

func announce(step string) { fmt.Fprintf(os.Stdout, "\n%s%s\n", stepMark, step) }

func command(program string, args ...string) *exec.Cmd {
	if absolute, err := filepath.Abs(program); err == nil && filepath.Base(program) != program {
		program = absolute // the command may start in another folder
	}
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stdout
	return cmd
}
