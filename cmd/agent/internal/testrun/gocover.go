package testrun

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"countersign/cmd/agent/internal/sandbox"
)

const (
	maxCoveredFailures = 16
	maxCoveredPasses   = 32
	coverTime          = 10 * time.Second // for each package, once it is built
)

var goBlock = pattern(`(?m)^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ [1-9]`)

// cover fills in Lines from a run of its own, which has no say in any outcome.
// Each package is built once; helpers/cover.go then starts it once for each test.
func (g goTest) cover(ctx context.Context, a *attempt) error {
	chosen := coverSample(a.tests)
	var plan strings.Builder
	var packages []string
	for _, i := range chosen {
		t := a.tests[i]
		dir := g.folder(t.group)
		levels := strings.Split(strings.TrimPrefix(t.Name, dir+"."), "/")
		for j, level := range levels {
			levels[j] = "^" + regexp.QuoteMeta(level) + "$"
		}
		fmt.Fprintf(&plan, "%d\t%s\t%s\n", i, dir, strings.Join(levels, "/"))
		if !slices.Contains(packages, t.group) {
			packages = append(packages, t.group)
		}
	}
	job := g.job(packages, "-vet=off",
		"-coverpkg="+strings.Join(slices.Sorted(maps.Keys(g.modules)), "/...,")+"/...",
		fmt.Sprintf(`-exec="%s" run "%s/cover.go" "%[2]s" "%s" %v`, g.program, sandbox.Scratch, sandbox.Root, coverTime))
	job.Patch, job.Timeout, job.Collect = a.Patch, a.Timeout, []string{sandbox.Scratch + "/*.cover"}
	job.Helpers = helpers("cover.go")
	job.Helpers["plan.txt"] = []byte(plan.String())
	result, err := a.executor.Run(ctx, job)
	for _, i := range chosen {
		a.tests[i].Lines = g.executed(a, string(result.Files[fmt.Sprintf("%s/%d.cover", sandbox.Scratch, i)]))
	}
	return err
}

// coverSample picks the failing tests, then the passing ones that are most
// like them: subtests of the same test, then tests of the same package.
func coverSample(tests []Test) []int {
	var failing, passing []int
	near := map[string]bool{}
	for i, t := range tests {
		if t.Outcome == Fail && len(failing) < maxCoveredFailures {
			failing, near[t.group], near[t.group+" "+t.key] = append(failing, i), true, true
		}
	}
	var siblings []int
	for i, t := range tests {
		switch {
		case t.Outcome != Pass || !near[t.group]:
		case near[t.group+" "+t.key]:
			siblings = append(siblings, i)
		case strings.HasSuffix(t.Name, t.key):
			passing = append(passing, i)
		}
	}
	siblings = spread(siblings, maxCoveredPasses/2)
	return slices.Concat(failing, siblings, spread(passing, maxCoveredPasses-len(siblings)))
}

// spread picks at most n items, evenly.
func spread(items []int, n int) []int {
	n = min(n, len(items))
	picked := make([]int, n)
	for i := range picked {
		picked[i] = items[i*len(items)/n]
	}
	return picked
}

// executed reads a coverage profile.
func (g goTest) executed(a *attempt, profile string) map[string][]int {
	const longestBlock = 10000
	var lines map[string][]int
	for _, m := range goBlock().FindAllStringSubmatch(profile, -1) {
		file := cmp.Or(a.file(g.folder(m[1])), a.file(m[1]))
		first, _ := strconv.Atoi(m[2])
		last, _ := strconv.Atoi(m[3])
		for line := first; file != "" && line <= last && line-first < longestBlock; line++ {
			if lines == nil {
				lines = map[string][]int{}
			}
			lines[file] = append(lines[file], line)
		}
	}
	for file := range lines {
		slices.Sort(lines[file])
		lines[file] = slices.Compact(lines[file])
	}
	return lines
}
