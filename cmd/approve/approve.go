package main

import (
	"countersign/cmd/approve/internal/apply"
	"countersign/cmd/approve/internal/preview"
	"countersign/cmd/approve/internal/review"
	"countersign/internal/audit"
	"countersign/internal/config"
	"countersign/workspace"
)

func (r *runner) approve(arg string) error {
	// Choosing before the wait for the lock keeps whatever happens meanwhile
	// from changing what this command means.
	src, chooseErr := r.toDecide(arg)
	return r.apply(func(ws *workspace.Workspace, cfg *config.Config) (*verified, error) {
		if chooseErr != nil {
			return nil, chooseErr
		}
		v, err := r.verify(src, ws, cfg)
		if err != nil {
			return nil, err
		}
		seen, err := review.Load(r.state)
		if err == nil {
			err = seen.Check(v.shown)
		}
		if err != nil {
			return nil, r.previewAgain(err, src)
		}
		return v, nil
	})
}

// apply writes the proposal that verify returns under the lock.
func (r *runner) apply(verify func(*workspace.Workspace, *config.Config) (*verified, error)) error {
	var result apply.Result
	err := r.locked(func(w *apply.Writer) error {
		return r.withView(func(ws *workspace.Workspace, cfg *config.Config) error {
			v, err := verify(ws, cfg)
			if err != nil {
				return err
			}
			r.warnOfDrift(v, ws)
			if result, err = w.Apply(r.c.Context, v.shown.ID, v.files); err != nil {
				r.record(audit.Entry{Event: "failed", Proposal: v.shown.ID, Detail: err.Error()})
			} else if bad := preview.Failure(v.proposal.Trial.Verdict); bad != "" {
				r.Notice("warning: " + bad)
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	var lines []string
	for _, f := range result.Files {
		lines = append(lines, "Approved and applied: "+f.Path)
	}
	return r.printOutcome(result.Proposal, "applied", result.Files, lines...)
}
