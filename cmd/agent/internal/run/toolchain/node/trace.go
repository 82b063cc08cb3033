package node

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

// How many tests on either side of a failing one join it in a trace. Those before
// it delay it, so they are fewer.
const neighboursBefore, neighboursAfter = 12, 20

// canTrace is false where the tool starts processes of its own that no helper follows.
func (l launch) canTrace() bool {
	c := l.calls[0]
	isFollowed := c.tool == "tape" || !c.printsTAP()
	return l.isLoneTool() && isFollowed
}

// trace starts the tool alone, whatever else its script does: a coverage tool would
// hide the lines, and the other steps only take time.
func (l launch) trace(ctx context.Context, run *testrun.Run) error {
	c := l.calls[0]
	l.bypass = true
	near := l.neighbours(run.Only)
	var only []testrun.Test
	if l.canPick() {
		only = slices.Concat(run.Only, near)
	}
	if c.tool == "jest" && !testrun.HasFlag(c.args, "-i", "--runInBand", "-w", "--maxWorkers") {
		c.args = append(slices.Clip(c.args), "--runInBand") // so that its reporter shares a process with the tests
	}
	if helper := map[string]string{"tape": "tape.cjs", "vitest": "vitest-worker.cjs"}[c.tool]; helper != "" {
		l.env = withOption(l.env, preload(helper))
	}
	l.calls = []call{c}
	job := l.job(only)
	maps.Copy(job.Helpers, testrun.Helpers(helperFiles, "trace.cjs", "coverage.cjs", "tape.cjs", "vitest-worker.cjs"))
	job.Helpers["plan.json"] = tracePlan(run.Only, near)
	job.Env = append(job.Env, "COUNTERSIGN_ROOT="+sandbox.Root, "npm_config_offline=true", run.Tracing.Setting())
	job.Collect = []string{testrun.EventsFile}
	if err := run.Exec(ctx, job); err != nil {
		return err
	}
	run.ReadEvents()
	return nil
}

// withOption adds to the NODE_OPTIONS of an environment.
func withOption(env []string, option string) []string {
	const variable = "NODE_OPTIONS="
	setting := variable
	for _, entry := range env {
		if strings.HasPrefix(entry, variable) {
			setting = entry + " "
		}
	}
	return slices.Concat(env, helperPath(), []string{setting + option})
}

func tracePlan(wanted, near []testrun.Test) []byte {
	tests := []map[string]string{}
	titles := []string{}
	for _, t := range wanted {
		tests = append(tests, map[string]string{"name": t.Name, "group": t.Group, "short": t.Short})
	}
	for _, t := range near {
		titles = append(titles, t.Short)
	}
	plan, _ := json.Marshal(map[string]any{"wanted": tests, "neighbours": titles}) // it has only strings
	return plan
}

// anyTitle matches test("title", or it("title", with a group for each kind of quote.
var anyTitle = testrun.Pattern(`\b(?:test|it)\(\s*(?:'([^'\\\n]*)'|"([^"\\\n]*)"|\x60([^\x60\\\n$]*)\x60)\s*,`)

// neighbours returns the tests that are declared beside these. They run much of
// the same code, so their passing rules out the most suspects.
func (l launch) neighbours(tests []testrun.Test) (near []testrun.Test) {
	for _, t := range tests {
		file := cmp.Or(t.Group, t.Place.Path)
		var titles []string
		for _, m := range anyTitle().FindAllStringSubmatch(l.Text(file), -1) {
			titles = append(titles, m[1]+m[2]+m[3])
		}
		at := slices.Index(titles, t.Short)
		if at < 0 {
			continue
		}
		first := max(0, at-neighboursBefore/len(tests))
		end := min(len(titles), at+1+neighboursAfter/len(tests))
		for _, title := range slices.Concat(titles[first:at], titles[at+1:end]) {
			near = append(near, testrun.Test{Group: file, Key: file, Short: title})
		}
	}
	return near
}
