package python

import (
	"maps"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

func comparing(job *sandbox.Job) {
	maps.Copy(job.Helpers, testrun.Helpers(helperFiles, "countersign_effects.py", "countersign_call.py", "countersign_older.py", "countersign_vary.py"))
	job.Env = append(job.Env, "COUNTERSIGN_COMPARE=1")
}
