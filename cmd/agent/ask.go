package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/engine/function"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/cli"
	"countersign/internal/safetext"
)

// ask answers one question, or without one holds a conversation.
func ask(ctx context.Context, session *session, args []string) error {
	c := conversation{session}
	if c.flags.Bool("explain") {
		return &cli.Exit{Code: cli.Usage, Err: errors.New("--explain belongs to fix"), Hint: "run: agent fix --explain"}
	}
	if c.flags.Bool("continue") {
		n, proposalID, err := c.chat.Resume()
		c.proposer.Adopt(proposalID)
		switch {
		case err != nil:
			return &cli.Exit{Code: cli.Refused, Err: err, Hint: "leave out --continue to start a new one"}
		case n == 0:
			c.console.Notice("this workspace has no earlier conversation; starting a new one")
		case !c.forgetHidden():
			c.console.Notice("continuing the last conversation (%d messages)", n)
		}
		c.resumeModel(ctx)
	}
	if len(args) == 0 {
		return c.hold(ctx)
	}
	question := strings.TrimSpace(strings.Join(args, " "))
	if question == "" {
		return &cli.Exit{Code: cli.Usage, Err: errors.New("the question is empty"), Hint: `ask one, such as: agent "why does the test fail?"`}
	}
	piped, err := c.readPiped(ctx)
	if err != nil {
		return err
	}
	return c.turn(ctx, func(ctx context.Context) error { return c.answer(ctx, question, piped) })
}

// answer runs one turn of the conversation, and saves it however it ends.
func (c conversation) answer(ctx context.Context, question, piped string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	said := question
	followsUp := c.chat.HasEvidence() && chat.AsksOnlyForFix(question)
	bringsOwnEvidence := followsUp || strings.TrimSpace(piped) != ""
	needsTests := !bringsOwnEvidence && chat.IsAboutFailure(question)
	if err := c.link.connect(ctx, c.link.startProbe(ctx, needsTests)); err != nil {
		return err
	}
	if !c.chat.Info.Tools {
		return fmt.Errorf("%s: %w", c.model.Model, model.ErrNoTools)
	}
	if piped = strings.TrimSpace(piped); piped != "" {
		if cut := ends(piped, c.tools.Limit); cut != piped {
			c.console.Notice("the piped input is cut to %d characters: its start and its end", c.tools.Limit)
			piped = cut
		}
		question += "\n\nThe piped input:\n" + piped
	}
	attached, err := c.chat.Attachments(ctx, said)
	if err != nil {
		return err
	}
	if needsTests {
		question = c.withEvidence(ctx, question)
	}
	end := ending{outcome: "answered", err: c.chat.Turn(ctx, question+attached)}
	mayGoOn := end.err == nil || errors.Is(end.err, chat.ErrStuck)
	if followsUp && mayGoOn {
		end.err = c.seeFixThrough(ctx)
	}
	c.save()
	if end.err != nil {
		end.outcome = "error"
	}
	if c.proposer.Best() != nil {
		if end.patch, _ = c.proposer.Pending(); end.patch != nil {
			c.reporter.announce(end.patch)
		}
	}
	c.reporter.report(end)
	return end.err
}

// withEvidence runs the tests that a question is about. If they cannot run, the
// question goes alone, and the model learns why when it tries them itself.
func (c conversation) withEvidence(ctx context.Context, question string) string {
	report, err := c.locator.RunFor(ctx, question)
	if err != nil || report.Status == testrun.NoTests {
		return question
	}
	asked, err := c.chat.WithEvidence(ctx, question, report)
	if err != nil {
		return question
	}
	return asked
}

// seeFixThrough follows a turn in which the user said "fix it". A small model
// seldom manages the tool for a patch.
func (c conversation) seeFixThrough(ctx context.Context) error {
	if c.proposer.Best().Achieved() {
		return nil
	}
	surrender := engine.Drive(ctx, function.LastAnswer{Chat: c.chat}, &engine.Task{}, c.proposer.Take)
	if surrender != nil || c.proposer.Best().Achieved() {
		return ctx.Err()
	}
	c.console.Notice("the answer holds no patch that passes; going on as /fix does")
	_, err := c.newFix(ctx, "").Run(ctx)
	c.recordFix()
	return err
}

// resumeModel goes back to the model that /model chose, unless a flag names one.
func (c conversation) resumeModel(ctx context.Context) {
	name := c.chat.ChosenModel
	c.chat.ChosenModel = ""
	if name == "" || c.flags.IsSet("model") {
		return
	}
	if err := c.link.useModel(ctx, name); err != nil {
		c.console.Notice("the conversation cannot go on with %s: %v", name, err)
	}
}

// recordFix tells the conversation what a fix has proposed.
func (c conversation) recordFix() {
	if best := c.proposer.Best(); best != nil {
		c.chat.Record(fmt.Sprintf("The user ran /fix, which proposed this (%s):\n%s", best.Result, safetext.Cut(best.Draft.Listing(), 2000)))
		c.save()
	}
}

func (c conversation) save() {
	if err := c.chat.Save(c.pendingID()); err != nil {
		c.console.Notice("the conversation could not be saved: %v", err)
	}
}
