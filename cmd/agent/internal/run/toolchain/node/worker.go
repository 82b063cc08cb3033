package node

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/worker"
)

// hasWorker is false for tools that the worker's own small framework cannot stand in for.
func (l launch) hasWorker() bool {
	if !l.isLoneTool() || l.isPlugAndPlay() {
		return false
	}
	return l.calls[0].tool != "tap" && l.calls[0].tool != "ava"
}

// worker starts no test tool, whatever the script does.
func (l launch) worker(tests []testrun.Test) *worker.Plan {
	c := l.calls[0]
	var files []string
	for _, t := range tests {
		if file := cmp.Or(t.Group, t.Place.Path); file != "" && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	if files == nil {
		return nil
	}
	plan, _ := json.Marshal(map[string]any{"tool": c.tool, "args": c.args, "dir": l.dir, "files": files}) // it has only strings
	job := sandbox.Job{
		Argv:    []string{c.node[0], "--experimental-vm-modules", "--experimental-import-meta-resolve", sandbox.Scratch + "/worker.cjs"},
		Env:     append(slices.Clip(l.env), "COUNTERSIGN_ROOT="+sandbox.Root),
		Helpers: testrun.Helpers(helperFiles, "worker.cjs", "reload.cjs", "confine.cjs", "framework.cjs", "dialects.cjs", "tape-worker.cjs", "events.cjs"),
	}
	job.Helpers["plan.json"] = plan
	return &worker.Plan{Job: job, LeastTime: 60 * time.Millisecond, Grace: 500 * time.Millisecond}
}
