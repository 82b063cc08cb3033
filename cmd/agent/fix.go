package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/engine/bugtest"
	"countersign/cmd/agent/internal/engine/function"
	"countersign/cmd/agent/internal/engine/line"
	"countersign/cmd/agent/internal/fix"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/cli"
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
	f := &fix.Fix{Locator: s.locator, Proposer: s.proposer, Engines: s.engine, Hint: hint, Bug: s.bug, Keep: s.flags.Bool("keep"), Budget: &engine.Budget{Total: s.budget}, Patience: fix.UsualPatience()}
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
		s.reporter.sayEnding(end, hint, nil)
		s.reporter.report(ending{outcome: string(end.Outcome)})
		return &cli.Exit{Code: cli.NotAchieved}
	}
	s.console.Say("\nNo files changed. For a tried patch, run this without --explain.")
	s.reporter.report(ending{outcome: string(end.Outcome)})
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
	s.reporter.sayEnding(end, hint, err)
	return s.reporter.conclude(end, "", err)
}

// modelEngine starts to load the model, so that it is ready when the tests have run.
func (s *session) modelEngine(ctx context.Context) fix.Model {
	answer := s.link.startProbe(ctx, true)
	connect := func(ctx context.Context) error {
		err := s.link.connect(ctx, answer)
		modelIsOptional := !s.named && s.engine == fix.Auto
		if errors.Is(err, model.ErrNoModel) && modelIsOptional {
			return fmt.Errorf(`%w ("ollama pull %s" gets it)`, err, s.model.Model)
		}
		return err
	}
	return fix.Model{
		Functions: &function.Engine{Chat: s.chat, Form: s.form, FormCounts: s.goal.Command != nil},
		Lines:     &line.Engine{Chat: s.chat},
		TestFor: func(report string, example bugtest.Example) engine.Engine {
			return bugtest.Engine{Chat: s.chat, Report: report, Example: example}
		},
		Explain: s.chat.Explain, Connect: connect, IsSmall: s.chat.IsSmall, Required: s.named,
	}
}
