package main

import (
	"errors"
	"fmt"

	urfave "github.com/urfave/cli/v2"

	"countersign/cmd/approve/internal/apply"
	"countersign/internal/audit"
	"countersign/internal/cli"
	"countersign/internal/config"
	"countersign/internal/safetext"
	"countersign/proposal"
	"countersign/workspace"
)

func redoCommand(s cli.Streams) *urfave.Command {
	return &urfave.Command{
		Name:        "redo",
		Usage:       "apply again what was undone, if the files are as the undo left them",
		ArgsUsage:   "[ID]",
		Description: "Without an ID it takes the latest undo; run it again for the one before.\n\nExample:\n  approve redo 3f9c2a71",
		Action:      action(s, 1, (*runner).redo),
	}
}

func (r *runner) redo(arg string) error {
	if err := needID(arg); err != nil {
		return err
	}
	var result apply.Result
	err := r.locked(func(w *apply.Writer) (err error) {
		if r.subject, err = r.toReverse(apply.Redo, w.Redoable, arg); err != nil {
			return err
		}
		return r.withView(func(ws *workspace.Workspace, cfg *config.Config) error {
			result, err = w.Redo(r.c.Context, r.subject, func(path string) string {
				if ws.Hidden(path) {
					return "the config hides it"
				}
				return cfg.Protected(path)
			})
			return r.explainRedo(err)
		})
	})
	if err != nil {
		return err
	}
	return r.printApplied("Redone: ", result)
}

func (r *runner) explainRedo(err error) error {
	stale, isStale := errors.AsType[*apply.StaleError](err)
	switch {
	case isStale:
		cause := fmt.Errorf("%s is no longer as the undo left it: %s", safetext.Line(stale.Path), stale.Why)
		return refusal(cause, "no file was changed; refit it with: "+r.tryCommand(proposal.ShortID(r.subject)))
	case errors.Is(err, apply.ErrDamaged), errors.Is(err, apply.ErrProtected):
		return refusal(err, "no file was changed")
	case err != nil:
		r.record(audit.Entry{Event: "failed", Proposal: r.subject, Detail: err.Error()})
	}
	return err
}
