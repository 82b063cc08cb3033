package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/refit"
	"countersign/cmd/agent/internal/fix"
	"countersign/internal/cli"
	"countersign/internal/config"
	"countersign/internal/phrase"
	"countersign/internal/state"
	"countersign/proposal"
	"countersign/workspace"
)

// A refitter is a session that finds a given patch, fits it to the workspace and has it tried.
type refitter struct{ *session }

func tryCommand(ctx context.Context, session *session, args []string) error {
	r := refitter{session}
	if len(args) == 0 {
		return &cli.Exit{Code: cli.Usage, Err: errors.New("try needs a diff's file, or a proposal's file or ID"), Hint: `run "agent try --help"`}
	}
	var g *givenPatch
	var err error
	if len(args) == 1 {
		g, err = r.findGiven(ctx, args[0])
	} else if !slices.ContainsFunc(args, func(word string) bool { return !isPatchName(word) }) {
		err = usage(errors.New("try takes one patch at a time"))
	}
	switch {
	case err != nil:
		return err
	case g == nil:
		return ask(ctx, session, append([]string{"try"}, args...))
	case r.flags.Bool("explain"):
		return usage(errors.New("--explain belongs to fix"))
	}
	return r.turn(ctx, func(ctx context.Context) error { return r.try(ctx, g) })
}

// try fits a patch to the workspace, and files it with its verdict.
func (r refitter) try(ctx context.Context, g *givenPatch) error {
	fitted, err := r.fitGiven(ctx, g)
	if err != nil {
		return err
	}
	outside := fix.Outside{Draft: fitted, Author: g.name}
	source := g.proposal
	if source != nil {
		outside.Author = source.Proposer
		r.proposer.Adopt(source.ID())
	} else if source = r.editedFrom(ctx, g.diff, fitted); source != nil {
		r.console.Notice("this is taken for an edit of proposal %s, and replaces that if it passes", proposal.ShortID(source.ID()))
		outside.Draft = fitted.Because(afterEdit(source.Rationale))
		outside.Replaces = source.ID()
	}
	if source != nil {
		outside.ByModel = slices.Contains(source.Trial.Caveats, phrase.ModelsTest)
		outside.Bug = r.takeGoal(source.Trial.Goal)
	}
	end, err := (&fix.Fix{Locator: r.locator, Proposer: r.proposer}).Try(ctx, outside)
	if errors.Is(err, workspace.ErrRefused) {
		return &cli.Exit{Code: cli.Refused, Err: errors.New(advice.Cause(err)), Hint: "nothing was filed"}
	}
	if errors.Is(err, proposal.ErrInvalid) {
		return &cli.Exit{Code: cli.Refused, Err: err, Hint: "nothing was filed; no proposal can hold this patch whole, so try it in parts, or make that change yourself"}
	}
	if end.Best == nil {
		return err
	}
	r.reporter.announce(end.Best)
	return r.reporter.conclude(end, "try", err)
}

// afterEdit returns the rationale that an edit inherits. It warns, once, that the words are older than the patch.
func afterEdit(rationale string) string {
	rationale = strings.TrimSpace(rationale)
	hasNoReason := rationale == "" || rationale == phrase.NoReason
	if hasNoReason || strings.HasSuffix(rationale, phrase.EditedSince) {
		return rationale
	}
	return rationale + "\n" + phrase.EditedSince
}

// fitGiven returns the draft of a patch, and shows the notes on how it was fitted.
func (r refitter) fitGiven(ctx context.Context, g *givenPatch) (draft.Draft, error) {
	fitted, err := g.fit(ctx, r.tools.Workspace)
	_, conflicts := errors.AsType[*refit.ConflictError](err)
	switch {
	case ctx.Err() != nil:
		return draft.Draft{}, ctx.Err()
	case conflicts:
		return draft.Draft{}, &cli.Exit{Code: cli.Refused, Err: err, Hint: "nothing was filed; " + r.cureForConflict(g)}
	case err != nil:
		next := nextStep(err, "take that file out of the patch")
		return draft.Draft{}, &cli.Exit{Code: cli.Refused, Err: errors.New(advice.Cause(err)), Hint: "nothing was filed; " + next}
	}
	for _, note := range fitted.Notes {
		r.console.Notice("%s", note)
	}
	if len(fitted.Files()) == 0 {
		return draft.Draft{}, &cli.Exit{Code: cli.NotAchieved, Err: errors.New("the patch would change nothing")}
	}
	return fitted.Draft, nil
}

// nextStep returns the advice that comes with an error, or else the usual one.
func nextStep(err error, usual string) string {
	if advised, ok := errors.AsType[*advice.Error](err); ok {
		return advised.Next
	}
	return usual
}

// cureForConflict saves a proposal as a diff, since approve draws none once it is stale.
func (r refitter) cureForConflict(g *givenPatch) string {
	if g.proposal == nil {
		return `make those lines of the patch agree with the file, or run "agent fix"`
	}
	file := r.state.Path("conflict.diff")
	if text, ok := refit.DiffOf(g.proposal, g.folder); !ok || state.WriteFile(file, []byte(text)) != nil {
		return `ask for a new proposal with "agent fix"`
	}
	return "make those lines agree with the file in this diff, and run: " + cli.Command(r.flags, "agent", "try", file)
}

// editedFrom returns the newest pending proposal that a diff may have been made from, or nil.
func (r refitter) editedFrom(ctx context.Context, d refit.Diff, patch draft.Draft) *proposal.Proposal {
	if !d.IsBare() {
		return nil
	}
	ids, _ := r.proposer.Store.IDs("") // an error will be reported when the patch is filed
	for _, id := range slices.Backward(ids) {
		p, err := r.proposer.Store.Get(id)
		if err != nil {
			continue
		}
		if source, err := refit.FitProposal(ctx, r.tools.Workspace, p, "."); err == nil && patch.MayComeFrom(source.Draft) {
			return p
		}
	}
	return nil
}

func (g *givenPatch) fit(ctx context.Context, ws *workspace.Workspace) (*refit.Fitted, error) {
	if g.proposal != nil {
		return refit.FitProposal(ctx, ws, g.proposal, g.folder)
	}
	return refit.FitDiff(ctx, ws, g.diff)
}

// takeGoal takes the tests that a proposal was made for, unless the user names a goal. If it
// was made for a report, it returns that. It never takes a command: the proposal may be a stranger's.
func (r refitter) takeGoal(recorded string) (bug string) {
	if r.goal.Named() || recorded == "" {
		return ""
	}
	if bug := phrase.BugIn(recorded); bug != "" {
		return bug
	}
	words, err := config.SplitCommand(recorded)
	var tests []string
	for len(words) >= 2 && words[0] == "--test" {
		tests = append(tests, words[1])
		words = words[2:]
	}
	if err != nil || len(words) > 0 {
		r.console.Notice("it is tried on every test; for the goal that it was made for, %s", howToName(recorded))
		return ""
	}
	r.goal.Tests = tests
	r.tester.Goal.Tests = tests
	return ""
}

// howToName tells how to name a recorded goal. It is quoted afresh, since it will be pasted into a shell.
func howToName(recorded string) string {
	words, err := config.SplitCommand(recorded)
	if isReadRightly := err == nil && cli.Join(words) == recorded; !isReadRightly {
		return "give --test or --command"
	}
	return "add: " + cli.Quote(words)
}
