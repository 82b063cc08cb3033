package testrun

import (
	"maps"
	"slices"

	"countersign/cmd/agent/internal/run/sandbox"
)

// The files through which a run's helper gets Request.Compare, and gives Report.Compared.
const (
	planFile     = "compare.json"
	comparedFile = sandbox.Scratch + "/compared.jsonl"
)

// withComparison gives a job the helpers that call two versions of a function, if that is asked for.
func (run *Run) withComparison(job sandbox.Job) sandbox.Job {
	if run.Compare == nil {
		return job
	}
	helpers := map[string][]byte{planFile: run.Compare}
	maps.Copy(helpers, job.Helpers)
	job.Helpers = helpers
	job.Env = slices.Clone(job.Env)
	job.Collect = append(slices.Clip(job.Collect), comparedFile)
	for _, t := range run.project.Toolchains {
		if t.Comparing != nil {
			t.Comparing(&job)
		}
	}
	return job
}
