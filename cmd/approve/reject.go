package main

import (
	"errors"
	"fmt"
	"io/fs"

	urfave "github.com/urfave/cli/v2"

	"countersign/cmd/approve/internal/apply"
	"countersign/internal/audit"
	"countersign/internal/cli"
	"countersign/internal/edits"
	"countersign/proposal"
)

func rejectCommand(s cli.Streams) *urfave.Command {
	return &urfave.Command{
		Name:        "reject",
		Usage:       "drop a proposal; agent tells the model why",
		ArgsUsage:   "[ID]",
		Description: "Without an ID it takes the one last previewed, or else the only pending one.\n\nExample:\n  approve reject --reason \"keep the result an integer\"",
		Flags:       []urfave.Flag{&urfave.StringFlag{Name: "reason", Usage: "the `TEXT` that the model is told"}},
		Action: action(s, 1, func(r *runner, arg string) error {
			if err := checkID(arg); err != nil {
				return err
			}
			src, err := r.sourceToDecide(arg)
			return r.reject(src, err, r.c.String("reason"))
		}),
	}
}

// reject drops src. If chooseErr is not nil, it still recovers any interrupted
// transaction, and then returns chooseErr.
func (r *runner) reject(src source, chooseErr error, reason string) error {
	entry := audit.Entry{Event: "rejected", Proposal: src.id}
	err := r.locked(func(*apply.Writer) error {
		if chooseErr != nil {
			return chooseErr
		}
		// A proposal that is corrupt is dropped like any other.
		if p, err := r.store.Get(src.id); err == nil {
			entry = audit.About(entry.Event, p)
			r.warn(r.state.Reject(edits.Key(p.Changes)))
		} else if errors.Is(err, fs.ErrNotExist) && src.file == "" {
			return r.notPendingError(src.id)
		}
		if err := r.retire(src.id); err != nil {
			return err
		}
		entry.Detail = reason
		r.recordDecision(entry, "rejected")
		return nil
	})
	if err != nil {
		return err
	}
	return r.printOutcome(src.id, "rejected", entry.Files, fmt.Sprintf("Rejected %s. No files changed.", proposal.ShortID(src.id)))
}
