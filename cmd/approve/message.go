package main

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"countersign/cmd/approve/internal/apply"
	"countersign/cmd/approve/internal/message"
	"countersign/internal/cli"
	"countersign/proposal"
)

func messageCommand(s cli.Streams) *urfave.Command {
	return &urfave.Command{
		Name:        "message",
		Usage:       "print a commit message for a proposal",
		ArgsUsage:   "[ID]",
		Description: "Without an ID it takes the latest apply.\n\nExample:\n  approve message | git commit -F -",
		Action:      action(s, 1, (*runner).message),
	}
}

func (r *runner) message(arg string) error {
	if err := checkID(arg); err != nil {
		return err
	}
	var p *proposal.Proposal
	err := r.locked(func(w *apply.Writer) (err error) {
		if r.subject, err = r.idToDescribe(w, arg); err == nil {
			p, err = r.pendingOrApplied(w, r.subject)
		}
		return err
	})
	if err != nil {
		return err
	}
	if r.c.Bool("json") {
		return r.printJSON(map[string]string{"id": r.subject, "message": message.For(p)})
	}
	_, err = fmt.Fprint(r.Out, message.For(p))
	return err
}

// idToDescribe returns the ID of the proposal that a message or a commit is for: without
// an argument, the latest apply.
func (r *runner) idToDescribe(w *apply.Writer, arg string) (string, error) {
	prefix, _ := cli.IDPrefix(arg)
	ids, err := w.Undoable(prefix)
	if arg != "" {
		undone, redoErr := w.Redoable(prefix)
		pending, pendingErr := r.store.IDs(prefix)
		ids = slices.Compact(slices.Sorted(slices.Values(slices.Concat(ids, undone, pending))))
		err = errors.Join(err, redoErr, pendingErr)
	}
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0 && arg == "":
		return "", &cli.Exit{Code: cli.NotAchieved, Err: errors.New("nothing has been applied"), Hint: "for a pending proposal, name its ID"}
	case len(ids) == 0:
		return "", &cli.Exit{Code: cli.NotAchieved, Err: fmt.Errorf("no pending or applied proposal starts with %s", prefix), Hint: "see what there was with: " + r.command("log")}
	case len(ids) > 1 && arg != "":
		return "", refusal(fmt.Errorf("%d proposals start with %s", len(ids), prefix), "give more of the ID")
	}
	return ids[0], nil
}

// pendingOrApplied returns the proposal with this ID. If no copy of it was kept, it
// makes one from the undo data, which names only the files.
func (r *runner) pendingOrApplied(w *apply.Writer, id string) (*proposal.Proposal, error) {
	for _, store := range []*proposal.Store{r.store, proposal.NewStore(r.state.Applied())} {
		if p, err := store.Get(id); errors.Is(err, proposal.ErrInvalid) {
			return nil, refusal(err, "write the message yourself")
		} else if !errors.Is(err, fs.ErrNotExist) {
			return p, err
		}
	}
	result, err := w.Applied(id)
	if err != nil {
		return nil, fmt.Errorf("no record of proposal %s is left: %w", proposal.ShortID(id), err)
	}
	p := &proposal.Proposal{}
	for _, f := range result.Files {
		p.Changes = append(p.Changes, proposal.Change{Path: f.Path, Action: f.Action})
	}
	return p, nil
}
