package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/fix"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/cli"
	"countersign/internal/safetext"
	"countersign/proposal"
)

func fixCommand(ctx context.Context, s *session, args []string) error {
	work := s.fix
	if s.flags.Bool("explain") {
		work = s.diagnose
	}
	if s.flags.IsSet("bug") {
		var err error
		if s.bug, err = s.readBug(ctx); err != nil {
			return err
		}
	}
	return s.turn(ctx, func(ctx context.Context) error { return work(ctx, strings.Join(args, " ")) })
}

// readBug returns the report. Of a long one it keeps the start and the end, where a
// traceback has its error.
func (s *session) readBug(ctx context.Context) (report string, err error) {
	const maxReport = 4000 // characters
	if report = s.flags.String("bug"); report == "-" {
		if cli.IsTerminal(s.streams.In) {
			s.console.Notice("paste the report, then press Ctrl-D on a line of its own (on Windows, Ctrl-Z and Enter)")
		}
		if report, err = s.readInput(ctx); err != nil {
			return "", err
		}
	}
	if report = strings.TrimSpace(testrun.Plain(report)); report == "" {
		return "", &cli.Exit{Code: cli.Usage, Err: errors.New("the bug report is empty"), Hint: "say what you did, what happened and what should have"}
	}
	if cut := ends(report, maxReport); cut != report {
		s.console.Notice("the report is cut to %d characters: its start and its end", maxReport)
		report = cut
	}
	return s.tools.Audit.Redact(report), nil
}

// newFix returns a fix whose model is loaded until ctx ends.
func (s *session) newFix(ctx context.Context, hint string) *fix.Fix {
	f := &fix.Fix{Locator: s.locator, Proposer: s.proposer, Engine: s.engine, Hint: hint, Bug: s.bug, Budget: &fix.Budget{Total: s.budget}, Patience: fix.UsualPatience()}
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
		s.sayEnding(end, hint, nil)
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
	s.sayEnding(end, hint, err)
	return s.conclude(end, "", err)
}

// conclude reports the result of a fix or a try, and returns its exit code. engine is
// "" if the patch has to tell.
func (s *session) conclude(end fix.Ending, engine string, err error) error {
	reported := ending{outcome: string(end.Outcome), patch: end.Best, engine: engine, reason: end.Reason, tried: end.Tried, err: err}
	if err != nil {
		reported.outcome = "error"
	}
	s.report(reported)
	switch {
	case err != nil:
		return err
	case end.Outcome != fix.Proposed:
		return &cli.Exit{Code: cli.NotAchieved}
	case end.Best.Verdict == proposal.NotTested && !end.Best.NothingToJudge:
		return &cli.Exit{Code: cli.Missing}
	}
	return nil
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

func (s *session) sayEnding(end fix.Ending, hint string, err error) {
	switch {
	case err != nil:
	case end.Outcome == fix.NothingFails && end.HasBlindTests:
		s.console.Say("Only what the sandbox withholds makes tests fail, so there is nothing to fix.")
		return
	case end.Outcome == fix.NothingFails && s.goal.Tests != nil:
		s.console.Say("Nothing fails, so there is nothing to fix. For a test that fails only after others, leave out --test.")
		return
	case end.Outcome == fix.NothingFails:
		s.console.Say("Nothing fails, so there is nothing to fix.")
		if hint != "" {
			s.console.Say("For a bug that no test shows, run: %s", safetext.Line(cli.Command(s.flags, "agent", "fix", "--bug", hint)))
		}
		return
	case end.Outcome == fix.NotReproduced:
		s.console.Say("\nNo test was found that shows the bug (%s). No files changed.", s.cost())
		s.console.Say("Give the call, its input and the result that you expect, or the traceback.")
		return
	case end.Outcome == fix.TestIsWrong && s.bug != "":
		s.console.Say("\nThe model says that the test which it wrote is wrong. Say more of what you expect.")
	case end.Outcome == fix.TestIsWrong:
		s.console.Say("\nThe model says that the test is wrong. To let it change tests, pass --edit-tests.")
	case end.Outcome == fix.GaveUp:
		s.console.Say("\nThe model gave up.")
	}
	if _, pending := s.proposer.Pending(); end.Best != nil && pending != nil {
		s.console.Stream("\n" + pending.Rationale)
		s.console.EndStream("")
		s.announce(end.Best)
		s.offerTestAlone(end.Best)
		return
	}
	if err != nil {
		return
	}
	s.console.Say("\nNo fix was found (%s). No files changed.", s.cost())
	if failing := end.Failure.OwnFailures(); len(failing) > 1 && !s.goal.Named() && s.bug == "" {
		if command := s.fixCommandFor(failing[:1]); command != "" {
			s.console.Say("The failures may have different causes. Take one at a time: %s", command)
		}
	}
}

// offerTestAlone says how to keep the test of a bug that is not fixed.
func (s *session) offerTestAlone(best *trial.TriedPatch) {
	test := s.tester.Unfixed().Files()
	if best.Achieved() || len(test) == 0 || len(test) == len(best.Draft.Files()) {
		return
	}
	args := []string{proposal.ShortID(best.ID)}
	for _, f := range test {
		args = append(args, "--only", f.Path)
	}
	s.console.Say("Its test does show the bug. Take just that with: %s", safetext.Line(cli.Command(s.flags, "approve", args...)))
}
