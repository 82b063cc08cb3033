package python

import (
	"maps"
	"strings"
	"time"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/worker"
)

// worker loads the tests' files whole, under the usual script.
func (py command) worker(tests []testrun.Test) *worker.Plan {
	const never = 24 * time.Hour
	job := py.job(never)
	job.Env = append(job.Env, "COUNTERSIGN_WORKER=1")
	maps.Copy(job.Helpers, testrun.Helpers(helperFiles, "countersign_worker.py", "countersign_swap.py", "countersign_observe.py",
		"countersign_screen_pytest.py", "countersign_screen_unittest.py"))
	files := []byte(strings.Join(testrun.Groups(tests), "\n"))
	job.Helpers["only.txt"] = files
	job.Helpers["files.txt"] = files
	return &worker.Plan{Job: job, AtOnce: 16, LeastTime: 40 * time.Millisecond, Grace: 10 * time.Second}
}
