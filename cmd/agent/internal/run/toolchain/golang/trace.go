package golang

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

// coveredBlock matches a profile's line for a block that ran, as in "m/a.go:3.14,5.2 2 1".
// The groups are the file, the first line and the last line.
var coveredBlock = testrun.Pattern(`(?m)^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ [1-9]`)

// trace builds each package once, with counters. The trace helper then starts it
// once for each test, since a profile cannot tell tests apart.
func (cmd command) trace(ctx context.Context, run *testrun.Run) error {
	tests := slices.Concat(run.Only, cmd.sample(run))
	plan := tracePlan{FailingTime: run.Tracing.FailingTime, SampleTime: run.Tracing.SampleTime}
	for i, t := range tests {
		plan.Tests = append(plan.Tests, plannedTest{Dir: cmd.folder(packageOf(t.Group)), Pattern: cmd.pattern(t), Failing: i < len(run.Only)})
	}
	planFile, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	helper := fmt.Sprintf(`-exec="%s" %s "%s" "%s"`, sandbox.Self, traceHelper, sandbox.Scratch, sandbox.Root)
	job := cmd.job(packagesOf(run.Only), append(cmd.coverFlags(), "-vet=off", helper)...)
	job.Helpers = map[string][]byte{planName: planFile}
	job.Collect = []string{sandbox.Scratch + "/*.{pass,fail}"}
	if err := run.Exec(ctx, job); err != nil {
		return err
	}
	for i, t := range tests {
		for _, outcome := range []testrun.Outcome{testrun.Pass, testrun.Fail} {
			if profile, ok := run.Result.Files[fmt.Sprintf("%s/%d.%s", sandbox.Scratch, i, outcome)]; ok {
				t.Outcome = outcome
				t.Lines = cmd.executed(run, string(profile))
				run.Tests = append(run.Tests, t)
			}
		}
	}
	return nil
}

// coverFlags put counters in the project's own packages. Building those is most of
// a trace's time, and takes two fifths less without optimisation.
func (cmd command) coverFlags() (flags []string) {
	var own []string
	for _, module := range slices.Sorted(maps.Keys(cmd.modules)) {
		own = append(own, module+"/...")
		flags = append(flags, "-gcflags="+module+"/...=-N -l -dwarf=false")
	}
	return append(flags, "-coverpkg="+strings.Join(own, ","))
}

// pattern returns the value of -run for just this test or subtest.
func (cmd command) pattern(t testrun.Test) string {
	levels := strings.Split(strings.TrimPrefix(t.Name, cmd.testName(packageOf(t.Group), "")), "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	return strings.Join(levels, "/")
}

// sample picks the tests that are most like the failing ones: passing subtests
// of the same test, then tests of the same package.
func (cmd command) sample(run *testrun.Run) []testrun.Test {
	fails := func(group, function string) bool {
		return slices.ContainsFunc(run.Only, func(t testrun.Test) bool { return t.Group == group && t.Key == function })
	}
	siblings := slices.DeleteFunc(slices.Clone(run.Tracing.Known), func(t testrun.Test) bool { return !fails(t.Group, t.Key) })
	siblings = testrun.Spread(siblings, testrun.MaxSample/2)
	var others []testrun.Test
	for _, pkg := range packagesOf(run.Only) {
		for _, function := range cmd.declaredIn(cmd.folder(pkg)) {
			if !fails(cmd.group(pkg), function) {
				others = append(others, testrun.Test{Name: cmd.testName(pkg, function), Short: function, Group: cmd.group(pkg), Key: function})
			}
		}
	}
	return append(siblings, testrun.Spread(others, testrun.MaxSample-len(siblings))...)
}

func (cmd command) declaredIn(dir string) (functions []string) {
	entries, _ := os.ReadDir(cmd.project.Abs(dir)) // an unreadable folder has no tests to offer
	for _, entry := range entries {
		if file := path.Join(dir, entry.Name()); holdsTests(file) {
			functions = append(functions, declared(cmd.project.Text(file))...)
		}
	}
	return functions
}

// executed reads a coverage profile.
func (cmd command) executed(run *testrun.Run, profile string) map[string][]int {
	const longestBlock = 10000
	lines := map[string][]int{}
	for _, m := range coveredBlock().FindAllStringSubmatch(profile, -1) {
		file := cmp.Or(run.File(cmd.folder(m[1])), run.File(m[1]))
		if file == "" {
			continue
		}
		first, _ := strconv.Atoi(m[2])
		last, _ := strconv.Atoi(m[3])
		for line := first; line <= last && line-first < longestBlock; line++ {
			lines[file] = append(lines[file], line)
		}
	}
	for file := range lines {
		slices.Sort(lines[file])
		lines[file] = slices.Compact(lines[file])
	}
	return lines
}
