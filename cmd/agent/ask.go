package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/cli"
	"countersign/internal/safetext"
)

// ask answers one question, or without one holds a conversation.
func ask(ctx context.Context, s *session, args []string) error {
	if s.flags.Bool("explain") {
		return &cli.Exit{Code: cli.Usage, Err: errors.New("--explain belongs to fix"), Hint: "run: agent fix --explain"}
	}
	if s.flags.Bool("continue") {
		n, proposalID, err := s.chat.Resume()
		s.proposer.Adopt(proposalID)
		switch {
		case err != nil:
			return &cli.Exit{Code: cli.Refused, Err: err, Hint: "leave out --continue to start a new one"}
		case n == 0:
			s.console.Notice("this workspace has no earlier conversation; starting a new one")
		case !s.forgetHidden():
			s.console.Notice("continuing the last conversation (%d messages)", n)
		}
	}
	if len(args) == 0 {
		return converse(ctx, s)
	}
	question := strings.TrimSpace(strings.Join(args, " "))
	if question == "" {
		return &cli.Exit{Code: cli.Usage, Err: errors.New("the question is empty"), Hint: `ask one, such as: agent "why does the test fail?"`}
	}
	piped, err := s.readPiped(ctx)
	if err != nil {
		return err
	}
	return s.turn(ctx, func(ctx context.Context) error { return s.answer(ctx, question, piped) })
}

// answer runs one turn of the conversation, and saves it however it ends.
func (s *session) answer(ctx context.Context, question, piped string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	said := question
	followsUp := s.chat.HasEvidence() && chat.AsksOnlyForFix(question)
	needsTests := !followsUp && strings.TrimSpace(piped) == "" && chat.IsAboutFailure(question)
	if err := s.connect(ctx, s.startProbe(ctx, needsTests)); err != nil {
		return err
	}
	if !s.chat.Info.Tools {
		return fmt.Errorf("%s: %w", s.model.Model, model.ErrNoTools)
	}
	if piped = strings.TrimSpace(piped); piped != "" {
		if cut := ends(piped, s.tools.Limit); cut != piped {
			s.console.Notice("the piped input is cut to %d characters: its start and its end", s.tools.Limit)
			piped = cut
		}
		question += "\n\nThe piped input:\n" + piped
	}
	attached, err := s.chat.Attachments(ctx, said)
	if err != nil {
		return err
	}
	if needsTests {
		question = s.withEvidence(ctx, question)
	}
	end := ending{outcome: "answered", err: s.chat.Turn(ctx, question+attached)}
	if followsUp && (end.err == nil || errors.Is(end.err, chat.ErrStuck)) {
		end.err = s.seeFixThrough(ctx)
	}
	s.save()
	if end.err != nil {
		end.outcome = "error"
	}
	if s.proposer.Best() != nil {
		if end.patch, _ = s.proposer.Pending(); end.patch != nil {
			s.announce(end.patch)
		}
	}
	s.report(end)
	return end.err
}

// withEvidence runs the tests that a question is about. If they cannot run, the
// question goes alone, and the model learns why when it tries them itself.
func (s *session) withEvidence(ctx context.Context, question string) string {
	report, err := s.locator.RunFor(ctx, question)
	if err != nil || report.Status == testrun.NoTests {
		return question
	}
	asked, err := s.chat.WithEvidence(ctx, question, report)
	if err != nil {
		return question
	}
	return asked
}

// seeFixThrough follows a turn in which the user said "fix it". A small model
// seldom manages the tool for a patch.
func (s *session) seeFixThrough(ctx context.Context) error {
	if s.proposer.Best().Achieved() {
		return nil
	}
	if declined := s.chat.TryLastAnswer(ctx); declined || s.proposer.Best().Achieved() {
		return ctx.Err()
	}
	s.console.Notice("the answer holds no patch that passes; going on as /fix does")
	_, err := s.newFix(ctx, "").Run(ctx)
	s.recordFix()
	return err
}

// recordFix tells the conversation what a fix has proposed.
func (s *session) recordFix() {
	if best := s.proposer.Best(); best != nil {
		s.chat.Record(fmt.Sprintf("The user ran /fix, which proposed this (%s):\n%s", best.Result, safetext.Cut(best.Draft.Listing(), 2000)))
		s.save()
	}
}

func (s *session) save() {
	if err := s.chat.Save(s.pendingID()); err != nil {
		s.console.Notice("the conversation could not be saved: %v", err)
	}
}
