package cmake

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"countersign/cmd/agent/internal/testrun"
)

const (
	buildHelper = "--countersign-ctest"
	planName    = "plan.json"
	reportName  = "ctest.xml"
	ownBuild    = "countersign-build"
	stepMark    = "countersign step: "
	mostJobs    = 8 // more compilers at once would pass the sandbox's cap on memory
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
	Preset        string // to configure with, in place of those folders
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
	testDir, err := build(scratch)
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
func (plan plan) buildBeside(scratch string) (testDir string, err error) {
	root, err := os.Getwd()
	if err != nil {
		return "", err
	}
	source, userBuild := filepath.Join(root, plan.Source), plan.Build
	if !filepath.IsAbs(userBuild) {
		userBuild = filepath.Join(root, userBuild)
	}
	build := userBuild
	if !filepath.IsLocal(plan.Build) || plan.Build == "." {
		build = filepath.Join(root, ownBuild)
	} else if testrun.Exists(userBuild) {
		build = filepath.Join(filepath.Dir(userBuild), ownBuild)
	}
	script, scriptFile := carryOver(userBuild, source), filepath.Join(scratch, "settings.cmake")
	if err := os.WriteFile(scriptFile, []byte(script), 0o600); err != nil {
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
	if err := plan.build(build); err != nil {
		return "", err
	}
	if !plan.Patched {
		err = warm.save()
	}
	return filepath.Join(build, plan.TestDir), err
}

var buildFolderLine = testrun.Pattern(`(?m)^-- Build files have been written to: ([^\r\n]+)`)

// buildPreset builds where the preset says, which is where CTest will look.
func (plan plan) buildPreset(string) (testDir string, err error) {
	var printed bytes.Buffer
	configure := func(more ...string) error {
		announce(configureStep)
		cmake := command(plan.CMake, append([]string{"--preset", plan.Preset}, more...)...)
		cmake.Stdout = io.MultiWriter(os.Stdout, &printed)
		cmake.Stderr = cmake.Stdout
		return cmake.Run()
	}
	// A scratch copy has the user's build at another path than it was made for.
	if err = configure(); err != nil && bytes.Contains(printed.Bytes(), []byte("is different than the directory")) {
		err = configure("--fresh")
	}
	m := buildFolderLine().FindSubmatch(printed.Bytes())
	if err != nil || m == nil {
		return "", cmp.Or(err, errors.New("cmake did not name its build folder"))
	}
	return ".", plan.build(string(m[1]))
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
