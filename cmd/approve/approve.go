package main

import (
	"errors"
	"slices"

	"countersign/cmd/approve/internal/apply"
	"countersign/cmd/approve/internal/preview"
	"countersign/cmd/approve/internal/review"
	"countersign/internal/audit"
	"countersign/internal/config"
	"countersign/proposal"
	"countersign/workspace"
)

func (r *runner) approve(arg string) error {
	// The proposal is chosen before the wait for the lock. Otherwise another command could
	// change, during the wait, which one is meant.
	src, chooseErr := r.sourceToDecide(arg)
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

// apply takes the lock, calls verify, and writes the proposal that it returns.
func (r *runner) apply(verify func(*workspace.Workspace, *config.Config) (*verified, error)) error {
	var result apply.Result
	err := r.locked(func(w *apply.Writer) error {
		return r.withWorkspace(func(ws *workspace.Workspace, cfg *config.Config) error {
			v, err := verify(ws, cfg)
			if err != nil {
				return err
			}
			r.warnOfDrift(v, ws)
			r.warn(r.remember(w, v.proposal))
			if result, err = w.Apply(r.c.Context, v.shown.ID, v.files); err != nil {
				r.record(audit.Entry{Event: "failed", Proposal: v.shown.ID, Detail: err.Error()})
			} else if bad := preview.Failure(v.proposal.Trial); bad != "" {
				r.Notice("warning: " + bad)
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	return r.printApplied("Approved and applied: ", result)
}

// remember keeps a proposal that is about to be applied, since its commit message is
// made from it later. It drops the kept proposals that no longer have undo or redo
// data.
func (r *runner) remember(w *apply.Writer, p *proposal.Proposal) error {
	applied := proposal.NewStore(r.state.Applied())
	stored, err := applied.IDs("")
	undoable, undoErr := w.Undoable("")
	redoable, redoErr := w.Redoable("")
	if err = errors.Join(err, undoErr, redoErr); err != nil {
		return err
	}
	for _, id := range stored {
		if !slices.Contains(undoable, id) && !slices.Contains(redoable, id) {
			err = errors.Join(err, applied.Remove(id))
		}
	}
	_, putErr := applied.Put(p)
	return errors.Join(err, putErr)
}

func (r *runner) printApplied(lead string, result apply.Result) error {
	var lines []string
	for _, f := range result.Files {
		lines = append(lines, lead+f.Path)
	}
	if err := r.printOutcome(result.Proposal, "applied", result.Files, lines...); err != nil || r.c.Bool("json") {
		return err
	}
	r.printCommitLine(result)
	return nil
}
