package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"countersign/cmd/agent/internal/fix"
	"countersign/cmd/agent/internal/model"
	"countersign/internal/cli"
)

func fixCommand(ctx context.Context, s *session, args []string) error {
	work := s.fix
	if s.flags.Bool("explain") {
		work = s.diagnose
	}
	return s.turn(ctx, func(ctx context.Context) error { return work(ctx, strings.Join(args, " ")) })
}

// newFix returns a fix whose model is loaded until ctx ends.
func (s *session) newFix(ctx context.Context, hint string) *fix.Fix {
	f := &fix.Fix{Locator: s.locator, Proposer: s.proposer, Engine: s.engine, Hint: hint, Budget: s.budget, Patience: fix.UsualPatience()}
	if s.engine != fix.SearchOnly {
		f.Model = s.modelEngine(ctx)
	}
	return f
}

// diagnose tells why the goal fails, and proposes nothing.
func (s *session) diagnose(ctx context.Context, hint string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	end, err := s.newFix(ctx, hint).Explain(ctx)
	if err != nil {
		return err
	}
	if end.Outcome == fix.NothingFails {
		s.sayEnding(end, nil)
		s.report(ending{outcome: string(end.Outcome)})
		return &cli.Exit{Code: cli.NotAchieved}
	}
	s.console.Say("\nNo files changed. For a tried patch, run this without --explain.")
	s.report(ending{outcome: string(end.Outcome)})
	return nil
}

// fix goes from the goal to a pending proposal, and reports how it went.
func (s *session) fix(ctx context.Context, hint string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	end, err := s.newFix(ctx, hint).Run(ctx)
	if end.Failure == nil {
		return err
	}
	s.sayEnding(end, err)
	reported := ending{outcome: string(end.Outcome), patch: end.Best, reason: end.Reason, tried: end.Tried, err: err}
	if err != nil {
		reported.outcome = "error"
	}
	s.report(reported)
	if err == nil && end.Outcome != fix.Proposed {
		return &cli.Exit{Code: cli.NotAchieved}
	}
	return err
}

// modelEngine starts to load the model, so that it is ready when the tests have run.
func (s *session) modelEngine(ctx context.Context) fix.Model {
	answer := s.startProbe(ctx, true)
	connect := func(ctx context.Context) error {
		err := s.connect(ctx, answer)
		if errors.Is(err, model.ErrNoModel) && !s.named && s.engine == fix.Auto {
			return fmt.Errorf(`%w ("ollama pull %s" gets it)`, err, s.model.Model)
		}
		return err
	}
	return fix.Model{Asker: s.chat, Connect: connect, Required: s.named}
}

func (s *session) sayEnding(end fix.Ending, err error) {
	switch {
	case err != nil:
	case end.Outcome == fix.NothingFails && s.tester.Excused():
		s.console.Say("Only what the sandbox withholds makes tests fail, so there is nothing to fix.")
		return
	case end.Outcome == fix.NothingFails && s.goal.Tests != nil:
		s.console.Say("Nothing fails, so there is nothing to fix. For a test that fails only after others, leave out --test.")
		return
	case end.Outcome == fix.NothingFails:
		s.console.Say("Nothing fails, so there is nothing to fix.")
		return
	case end.Outcome == fix.TestIsWrong:
		s.console.Say("\nThe model says that the test is wrong. To let it change tests, pass --edit-tests.")
	case end.Outcome == fix.GaveUp:
		s.console.Say("\nThe model gave up.")
	}
	if _, pending := s.proposer.Pending(); end.Best != nil && pending != nil {
		s.console.Stream("\n" + pending.Rationale)
		s.console.EndStream("")
		s.announce(end.Best)
		return
	}
	if err != nil {
		return
	}
	s.console.Say("\nNo fix was found (%s). No files changed.", s.cost())
	if failing := end.Failure.OwnFailures(); len(failing) > 1 && !s.goal.Named() {
		if command := s.fixCommandFor(failing[:1]); command != "" {
			s.console.Say("The failures may have different causes. Take one at a time: %s", command)
		}
	}
}
