package main

import (
	"errors"
	"fmt"

	urfave "github.com/urfave/cli/v2"

	"countersign/cmd/approve/internal/apply"
	"countersign/internal/audit"
	"countersign/internal/cli"
	"countersign/internal/safetext"
	"countersign/proposal"
)

func undoCommand(s cli.Streams) *urfave.Command {
	return &urfave.Command{
		Name:        "undo",
		Usage:       "put back the exact earlier bytes, if the files are still as applied",
		ArgsUsage:   "[ID]",
		Description: "Without an ID it takes the latest apply; run it again for the one before.\n\nExample:\n  approve undo 3f9c2a71",
		Action:      action(s, 1, (*runner).undo),
	}
}

func (r *runner) undo(arg string) error {
	if err := checkID(arg); err != nil {
		return err
	}
	var result apply.Result
	err := r.locked(func(w *apply.Writer) (err error) {
		if r.subject, err = r.idToReverse(apply.Undo, w.Undoable, arg); err != nil {
			return err
		}
		result, err = w.Undo(r.c.Context, r.subject)
		return r.explainReversal(err, "as applied", "no file was changed, since an undo would lose that work; take it back first")
	})
	if err != nil {
		return err
	}
	var lines []string
	for _, f := range result.Files {
		verb := "restored"
		if f.Action == proposal.ActionDelete {
			verb = "removed"
		}
		lines = append(lines, "Undone, "+verb+": "+f.Path)
	}
	return r.printOutcome(result.Proposal, "undone", result.Files, lines...)
}

// explainReversal gives the error of an undo or a redo its next step.
func (r *runner) explainReversal(err error, expected, staleHint string) error {
	stale, isStale := errors.AsType[*apply.StaleError](err)
	switch {
	case isStale:
		return refusal(fmt.Errorf("%s is no longer %s: %s", safetext.Line(stale.Path), expected, stale.Why), staleHint)
	case errors.Is(err, apply.ErrDamaged), errors.Is(err, apply.ErrProtected):
		return refusal(err, "no file was changed")
	case err != nil:
		r.record(audit.Entry{Event: "failed", Proposal: r.subject, Detail: err.Error()})
	}
	return err
}

// idToReverse returns the ID that an undo or a redo refers to, of those that list gives.
func (r *runner) idToReverse(kind apply.Kind, list func(prefix string) ([]string, error), arg string) (string, error) {
	prefix, _ := cli.IDPrefix(arg)
	ids, err := list(prefix)
	switch {
	case err != nil:
		return "", err
	case r.finishedByRecovery == kind && arg == "":
		// The person is repeating the one that was cut short, not asking for another.
		return "", &cli.Exit{Code: cli.Done}
	case len(ids) == 0:
		return "", &cli.Exit{Code: cli.NotAchieved, Err: fmt.Errorf("there is nothing to %s", kind), Hint: "see what was applied with: " + r.command("log")}
	case len(ids) > 1 && arg != "":
		return "", refusal(fmt.Errorf("%d applied proposals start with %s", len(ids), prefix), "give more of the ID")
	}
	return ids[0], nil
}
