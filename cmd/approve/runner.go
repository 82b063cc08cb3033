package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"countersign/cmd/approve/internal/apply"
	"countersign/cmd/approve/internal/review"
	"countersign/internal/audit"
	"countersign/internal/cli"
	"countersign/internal/safetext"
	"countersign/internal/state"
	"countersign/proposal"
)

// A runner is one run of a command in one workspace.
type runner struct {
	cli.Streams
	c      *urfave.Context
	places []cli.Place
	piped  map[string][]byte // what was read from each FILE that is a pipe

	dir     string
	state   state.Dir
	store   *proposal.Store
	log     audit.Log
	subject string // the ID that a refusal would concern
	tryAs   string // the argument that names that proposal to "agent try", or "" if there is none

	finishedByRecovery apply.Kind // the kind of transaction that recovery has just finished
}

// action wraps a command that takes at most maxArgs arguments, and gives it the
// first. It logs the command's refusal.
func action(s cli.Streams, maxArgs int, command func(r *runner, arg string) error) urfave.ActionFunc {
	return func(c *urfave.Context) error {
		if err := checkUsage(c, maxArgs); err != nil {
			return err
		}
		places, err := cli.Places(c)
		if err != nil {
			return err
		}
		arg := ""
		if args := cli.Args(c); len(args) > 0 {
			arg = args[0]
		}
		r := &runner{Streams: s, c: c, places: places, piped: map[string][]byte{}, log: audit.Log{Program: "approve"}}
		if r, err = r.choosePlace(arg); err != nil {
			return err
		}
		err = command(r, arg)
		if stale, ok := errors.AsType[*apply.StaleError](err); ok {
			err = r.refuseStale(stale)
		}
		if exit, ok := errors.AsType[*cli.Exit](err); ok && exit.Code == cli.Refused {
			r.record(audit.Entry{Event: "refused", Proposal: r.subject, Detail: err.Error()})
		}
		return err
	}
}

func (r *runner) refuseStale(stale *apply.StaleError) error {
	hint := "no file was changed; ask for a new proposal, or put the file back as it was"
	if r.tryAs != "" {
		hint = "no file was changed; refit it with: " + r.tryCommand(r.tryAs)
	}
	return &staleRefusal{refusal(errors.New(safetext.Line(stale.Error())), hint)}
}

// locked runs work under the workspace's lock, after any recovery. work must
// not print its result, since a pager could then hold the lock for ever.
func (r *runner) locked(work func(*apply.Writer) error) error {
	w, err := apply.Open(r.c.Context, r.dir, r.state, r)
	if err != nil {
		return err
	}
	defer w.Close()
	recovery, err := w.Recover()
	switch {
	case errors.Is(err, apply.ErrDamaged):
		return refusal(err, "an apply or undo was cut short and cannot be recovered; check your files, then move that journal away")
	case err != nil:
		return &cli.Exit{Code: cli.NotAchieved, Err: fmt.Errorf("cannot recover from an apply or undo that was cut short: %s", err.Error()), Hint: "mend the cause, and run approve again"}
	case recovery != nil:
		r.reportRecovery(recovery)
	}
	return work(w)
}

// recoverOnly deals with any transaction that was cut short, and does nothing else.
func (r *runner) recoverOnly() error {
	return r.locked(func(*apply.Writer) error { return nil })
}

func (r *runner) reportRecovery(rec *apply.Recovery) {
	how := "rolled back: the workspace is wholly as before it"
	if rec.Finished {
		r.finishedByRecovery = rec.Kind
		how = "finished: the workspace is wholly as after it"
	}
	text := fmt.Sprintf("an interrupted %s of %s was %s", rec.Kind, proposal.ShortID(rec.Proposal), how)
	if len(rec.Edited) > 0 {
		text += ", but for what you edited since, which was left alone and may hold the change: " + strings.Join(rec.Edited, ", ")
	}
	if rec.Kept != "" {
		text += "; the earlier content is in " + rec.Kept
	}
	r.Notice("recovered: " + text)
	r.record(audit.Entry{Event: "recovered", Proposal: rec.Proposal, Detail: text})
}

// Settle implements apply.Observer.
func (r *runner) Settle(result apply.Result) {
	entry := audit.Entry{Event: "approved", Proposal: result.Proposal, Files: result.Files}
	switch result.Kind {
	case apply.Undo:
		entry.Event = "undone"
		r.recordDecision(entry, "undone")
		return
	case apply.Redo:
		entry.Event = "redone"
	}
	r.warn(r.retire(result.Proposal))
	r.recordDecision(entry, "applied")
}

// retire takes a proposal out of the pending ones, and ends its round of review.
func (r *runner) retire(id string) error {
	pending, err := r.store.IDs("")
	if err != nil {
		return err
	}
	seen, _ := review.Load(r.state) // an unreadable record is replaced
	seen.Decide(id, pending)
	return errors.Join(seen.Save(r.state), r.store.Remove(id))
}

// recordDecision logs a decision, and leaves it for agent.
func (r *runner) recordDecision(e audit.Entry, outcome string) {
	decision := state.Decision{Time: time.Now().UTC(), Proposal: e.Proposal, Outcome: outcome, Reason: e.Detail}
	for _, f := range e.Files {
		decision.Paths = append(decision.Paths, f.Path)
	}
	r.record(e)
	r.warn(r.state.Decide(decision))
}

func (r *runner) record(e audit.Entry) { r.warn(r.log.Write(e)) }
