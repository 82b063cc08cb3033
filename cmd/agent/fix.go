package main

import (
	"context"
	"errors"
	"strings"

	"countersign/cmd/agent/internal/chat"
	"countersign/cmd/agent/internal/model"
	"countersign/cmd/agent/internal/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/cli"
)

func fix(ctx context.Context, s *session, args []string) error {
	return s.turn(ctx, func(ctx context.Context) error { return s.fix(ctx, strings.Join(args, " ")) })
}

// fix goes from a failing test to a pending proposal, and reports how it went.
func (s *session) fix(ctx context.Context, hint string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var answer probe
	if s.engine != "search" {
		answer = s.startProbe(ctx, true)
	}
	baseline, err := s.tools.Test(ctx, trial.All, true)
	if errors.Is(err, testrun.ErrNoSuite) || err == nil && baseline.Status == testrun.NoTests {
		if hint == "" || s.engine == "search" {
			return &cli.Exit{Code: cli.NotAchieved, Err: testrun.ErrNoSuite, Hint: `or say what is wrong: agent fix "..."`}
		}
		baseline, err = &testrun.Report{Status: testrun.NoTests}, nil
	}
	if err != nil {
		return err
	}
	if baseline.Status == testrun.Passed {
		s.console.Say("Nothing fails, so there is nothing to fix.")
		s.report(ending{outcome: "nothing-fails"})
		return &cli.Exit{Code: cli.NotAchieved}
	}
	found := s.loop.Gather(ctx, baseline, hint)

	end, search := ending{outcome: string(chat.Unfixed)}, true
	if s.engine != "search" {
		end, search = s.fixByModel(ctx, answer, chat.Task{Evidence: found, Hint: hint, Form: s.form})
	}
	if search && baseline.Status != testrun.NoTests && ctx.Err() == nil {
		if fixed, err := s.loop.Search(ctx, found, baseline, s.budget); fixed || err != nil {
			end.err = err
		}
	}
	return s.conclude(end)
}

// fixByModel also reports whether the search should have its turn next.
func (s *session) fixByModel(ctx context.Context, answer probe, task chat.Task) (end ending, search bool) {
	auto := s.engine == "auto"
	end.outcome = string(chat.Unfixed)
	switch err := s.connect(ctx, answer); {
	case err == nil:
	case s.named || !auto || errors.Is(err, context.Canceled):
		return ending{outcome: end.outcome, err: err}, false
	case errors.Is(err, model.ErrNoModel):
		s.console.Notice(`%v ("ollama pull %s" gets it); using the built-in search`, err, s.model.Model)
		return end, true
	default:
		s.console.Notice("%v; using the built-in search", err)
		return end, true
	}
	outcome, reason, err := s.loop.Fix(ctx, task)
	if errors.Is(err, model.ErrNoTools) && s.loop.Info.Tools {
		s.loop.Info.Tools = false
		outcome, reason, err = s.loop.Fix(ctx, task)
	}
	end = ending{outcome: string(outcome), reason: reason, err: err}
	if reason != "" {
		s.console.Stream("\n" + reason)
		s.console.EndStream(reason)
	}
	// A search would bend the code to fit a test that the model says is wrong.
	search = auto && outcome != chat.Proposed && outcome != chat.TestIsWrong && !errors.Is(err, context.Canceled) && !errors.Is(err, chat.ErrOutdated)
	if search && err != nil {
		s.console.Notice("%v; using the built-in search", err)
	} else if search {
		s.console.Notice("the model found no fix; using the built-in search")
	}
	return end, search
}

// conclude leaves the best proposal of the run pending, and says so.
func (s *session) conclude(end ending) error {
	var err error
	if end.offer, err = s.tools.Desk.KeepBest(); err != nil {
		return err
	}
	switch {
	case chat.Achieved(end.offer):
		end.outcome, end.err = string(chat.Proposed), nil
	case end.err != nil:
		end.outcome = "error"
	case end.outcome == string(chat.TestIsWrong):
		s.console.Say("\nThe model says that the test is wrong. To let it change tests, pass --edit-tests.")
	case end.outcome == string(chat.GaveUp):
		s.console.Say("\nThe model gave up.")
	}
	if end.offer != nil {
		s.console.Stream("\n" + end.offer.Proposal.Rationale)
		s.console.EndStream("")
		for _, note := range end.offer.Proposal.Notes {
			s.console.Notice("%s", note)
		}
		s.announce(end.offer)
	} else if end.err == nil {
		s.console.Say("\nNo fix was found (%s). No files changed.", s.cost())
	}
	s.report(end)
	if end.err == nil && !chat.Achieved(end.offer) {
		return &cli.Exit{Code: cli.NotAchieved}
	}
	return end.err
}
