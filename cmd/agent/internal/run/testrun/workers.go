package testrun

import (
	"slices"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/worker"
)

// Worker plans a worker for the patched workspace, with the runner of the first
// test. It returns that runner's share of the tests too. The plan is nil if the
// runner has no worker.
func (s *Suite) Worker(patch []sandbox.File, tests []Test) (*worker.Plan, []Test) {
	if len(tests) == 0 {
		return nil, nil
	}
	for _, r := range s.runners {
		if r.Name != tests[0].runner || r.Worker == nil {
			continue
		}
		own := r.testsAmong(tests)
		plan := r.Worker(own)
		if plan == nil {
			break
		}
		plan.Job.Patch = patch
		plan.Job.Env = append(slices.Clip(plan.Job.Env), "NO_COLOR=1")
		return plan, slices.DeleteFunc(own, func(t Test) bool { return slices.Contains(plan.LeavesOut, t.Group) })
	}
	return nil, nil
}

// ForWorker names the tests as a worker's request does.
func ForWorker(tests []Test) []worker.Test {
	named := make([]worker.Test, len(tests))
	for i, t := range tests {
		named[i] = worker.Test{Name: t.Name, Short: t.Short, Group: t.Group, Key: t.Key, File: t.Place.Path}
	}
	return named
}
