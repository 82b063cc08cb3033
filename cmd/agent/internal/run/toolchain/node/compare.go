package node

import (
	"maps"
	"os"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

func comparing(job *sandbox.Job) {
	const variable = "NODE_OPTIONS="
	maps.Copy(job.Helpers, testrun.Helpers(helperFiles, "effects.cjs", "outcome.cjs", "vary.cjs"))
	options := os.Getenv("NODE_OPTIONS")
	for _, entry := range job.Env {
		if own, isSet := strings.CutPrefix(entry, variable); isSet {
			options = own
		}
	}
	job.Env = append(job.Env, variable+strings.TrimSpace(options+" "+preload("effects.cjs")))
}
