package main

import (
	"countersign/cmd/approve/internal/preview"
	"countersign/cmd/approve/internal/review"
	"countersign/internal/snapshot"
	"countersign/workspace"
)

// drifted reports whether the workspace has changed since the trial of v.
func (r *runner) drifted(v *verified, ws *workspace.Workspace) bool {
	tried := v.proposal.Trial.Snapshot
	if tried == "" {
		return false
	}
	// An exported proposal that was saved in the workspace is no change to it.
	result, err := snapshot.Compare(r.c.Context, ws, r.state, tried, v.shown.File)
	switch {
	case err != nil:
		return r.c.Err() == nil // an unreadable workspace counts as changed, unless the user interrupted
	case result == snapshot.TimesMayDiffer && v.shown.File != "":
		r.Notice("this proposal knows its workspace by file times, which no two clones share, so it cannot be told whether this one is the same")
		return false
	}
	return result != snapshot.Same
}

// warnOfDrift repeats the preview's warning, or gives it for the first time if
// the change came later.
func (r *runner) warnOfDrift(v *verified, ws *workspace.Workspace) {
	if !r.drifted(v, ws) {
		return
	}
	since := "trial"
	record, _ := review.Load(r.state) // without it, the warning is only less exact
	if seen, _ := record.Find(v.shown.ID); seen.AsTried {
		since = "preview"
	}
	r.Notice("warning: " + preview.Drift(since))
}
