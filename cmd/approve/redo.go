package main

import (
	urfave "github.com/urfave/cli/v2"

	"countersign/cmd/approve/internal/apply"
	"countersign/internal/cli"
	"countersign/internal/config"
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
	if err := checkID(arg); err != nil {
		return err
	}
	var result apply.Result
	err := r.locked(func(w *apply.Writer) (err error) {
		if r.subject, err = r.idToReverse(apply.Redo, w.Redoable, arg); err != nil {
			return err
		}
		return r.withWorkspace(func(ws *workspace.Workspace, cfg *config.Config) error {
			whyProtected := func(path string) string {
				if ws.Hidden(path) {
					return "the config hides it"
				}
				return cfg.Protected(path)
			}
			result, err = w.Redo(r.c.Context, r.subject, whyProtected)
			staleHint := "no file was changed; refit it with: " + r.tryCommand(proposal.ShortID(r.subject))
			return r.explainReversal(err, "as the undo left it", staleHint)
		})
	})
	if err != nil {
		return err
	}
	return r.printApplied("Redone: ", result)
}
