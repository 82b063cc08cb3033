package golang

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"countersign/cmd/agent/internal/run/testrun"
)

const (
	traceHelper = "--countersign-go-trace"
	planName    = "plan.json"
)

// A tracePlan is what the trace helper is to do. Its times hold for each package.
type tracePlan struct {
	Tests                   []plannedTest // the failing ones first
	FailingTime, SampleTime time.Duration
}

type plannedTest struct {
	Dir, Pattern string
	Failing      bool
}

// runTracePlan is given to `go test -exec`, with the arguments SCRATCH ROOT
// BINARY [ARG...]. It starts the binary once for each planned test of the
// current package, and leaves the blocks that ran in SCRATCH/N.pass or N.fail.
func runTracePlan(args []string) error {
	if len(args) < 3 {
		return errors.New("the trace helper takes the scratch folder, the root and a test binary")
	}
	scratch := args[0]
	root := args[1]
	binary := args[2:]
	data, err := os.ReadFile(filepath.Join(scratch, planName))
	if err != nil {
		return err
	}
	var plan tracePlan
	if err := json.Unmarshal(data, &plan); err != nil {
		return err
	}
	timeLeft := map[bool]time.Duration{true: plan.FailingTime, false: plan.SampleTime}
	for n, t := range plan.Tests {
		limit := timeLeft[t.Failing]
		if limit <= 0 || !isCurrentFolder(filepath.Join(root, t.Dir)) {
			continue
		}
		if !t.Failing {
			limit = min(limit, plan.SampleTime/3) // one slow test must not take it all
		}
		start := time.Now()
		if err := traceOne(binary, t.Pattern, filepath.Join(scratch, fmt.Sprint(n)), limit); err != nil {
			return err
		}
		timeLeft[t.Failing] -= time.Since(start)
	}
	return nil
}

func isCurrentFolder(dir string) bool {
	here, hereErr := os.Stat(".")
	there, thereErr := os.Stat(dir)
	if hereErr != nil || thereErr != nil {
		return false
	}
	return os.SameFile(here, there)
}

// traceOne runs one test, and writes the blocks that ran to a file whose name is
// stem and the outcome. A test that panics or runs out of time leaves none.
func traceOne(binary []string, pattern, stem string, limit time.Duration) error {
	profile := stem + ".profile"
	counters := stem + ".counters"
	if err := os.Mkdir(counters, 0o700); err != nil {
		return err
	}
	args := []string{"-test.run=" + pattern, "-test.coverprofile=" + profile}
	for _, arg := range binary[1:] {
		switch name, _, _ := strings.Cut(arg, "="); name {
		case "-test.gocoverdir": // a shared one would add up the runs
			args = append(args, name+"="+counters)
		case "-test.run", "-test.coverprofile":
		default:
			args = append(args, arg)
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	outcome := testrun.Pass
	if exec.CommandContext(ctx, binary[0], args...).Run() != nil {
		outcome = testrun.Fail
	}
	all, _ := os.ReadFile(profile)
	var ran []byte
	for line := range bytes.Lines(all) {
		if !bytes.HasSuffix(line, []byte(" 0\n")) {
			ran = append(ran, line...)
		}
	}
	if ran == nil {
		return nil
	}
	return os.WriteFile(stem+"."+string(outcome), ran, 0o600)
}
