package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/advice"
	"countersign/cmd/agent/internal/fix"
	"countersign/cmd/agent/internal/patch"
	"countersign/internal/caveat"
	"countersign/internal/cli"
	"countersign/internal/config"
	"countersign/proposal"
	"countersign/workspace"
)

func tryCommand(ctx context.Context, s *session, args []string) error {
	if len(args) == 0 {
		return &cli.Exit{Code: cli.Usage, Err: errors.New("try needs a diff's file, or a proposal's file or ID"), Hint: `run "agent try --help"`}
	}
	var g *given
	var err error
	if len(args) == 1 {
		g, err = s.findGiven(args[0])
	}
	switch {
	case err != nil:
		return err
	case g == nil:
		return ask(ctx, s, append([]string{"try"}, args...))
	case s.flags.Bool("explain"):
		return usage(errors.New("--explain belongs to fix"))
	}
	return s.turn(ctx, func(ctx context.Context) error { return s.try(ctx, g) })
}

// try fits a patch to the workspace, and files it with its verdict. It takes the place
// of the pending proposal that it was made from.
func (s *session) try(ctx context.Context, g *given) error {
	fitted, err := g.fit(s.tools.Workspace)
	if _, conflicts := errors.AsType[*patch.ConflictError](err); conflicts {
		return &cli.Exit{Code: cli.Refused, Err: err, Hint: `nothing was filed; make those lines of the patch agree with the file, or run "agent fix"`}
	} else if err != nil {
		return &cli.Exit{Code: cli.Refused, Err: err, Hint: "nothing was filed; take that file out of the patch"}
	}
	for _, note := range fitted.Notes {
		s.console.Notice("%s", note)
	}
	if len(fitted.Files()) == 0 {
		return &cli.Exit{Code: cli.NotAchieved, Err: errors.New("the patch would change nothing")}
	}
	outside, source := fix.Outside{Draft: fitted.Draft, Author: g.name}, g.proposal
	if source != nil {
		outside.Author = source.Proposer
		s.proposer.Adopt(source.ID())
	} else if source = s.editedFrom(fitted.Draft); source != nil {
		s.console.Notice("it takes the rationale and goal of proposal %s, which changes the same files", proposal.ShortID(source.ID()))
		outside.Draft = fitted.Because(source.Rationale)
	}
	if source != nil {
		outside.ByModel = slices.Contains(source.Trial.Caveats, caveat.ModelsTest)
		s.takeGoal(source.Trial.Goal)
	}
	end, err := (&fix.Fix{Locator: s.locator, Proposer: s.proposer}).Try(ctx, outside)
	if errors.Is(err, workspace.ErrRefused) {
		return &cli.Exit{Code: cli.Refused, Err: errors.New(advice.Cause(err)), Hint: "nothing was filed"}
	}
	if end.Best == nil {
		return err
	}
	s.announce(end.Best)
	return s.conclude(end, "try", err)
}

// editedFrom returns the newest pending proposal for the very files of a diff that has no
// text of its own. Such a diff is most likely that proposal, edited.
func (s *session) editedFrom(draft patch.Draft) *proposal.Proposal {
	ids, _ := s.proposer.Store.IDs("") // filing it meets any error again
	samePath := func(c proposal.Change, f patch.File) bool { return c.Path == f.Path }
	for _, id := range slices.Backward(ids) {
		if p, err := s.proposer.Store.Get(id); err == nil && draft.Reasons() == nil && slices.EqualFunc(p.Changes, draft.Files(), samePath) {
			return p
		}
	}
	return nil
}

func (g *given) fit(ws *workspace.Workspace) (*patch.Fitted, error) {
	if g.proposal != nil {
		return patch.FitProposal(ws, g.proposal, g.folder)
	}
	return patch.FitDiff(ws, g.diff)
}

// takeGoal takes the tests that a proposal was made for, unless the user names a goal.
// It never takes a command: the proposal may be a stranger's.
func (s *session) takeGoal(recorded string) {
	words, err := config.SplitCommand(recorded)
	if s.goal.Named() || recorded == "" || strings.HasPrefix(recorded, "--bug ") {
		return
	}
	var tests []string
	for ; err == nil && len(words) >= 2 && words[0] == "--test"; words = words[2:] {
		tests = append(tests, words[1])
	}
	if err != nil || len(words) > 0 {
		s.console.Notice("it is tried on every test; for the goal that it was made for, add: %s", recorded)
		return
	}
	s.goal.Tests, s.tester.Goal.Tests = tests, tests
}
