package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/cli"
	"countersign/internal/diff"
	"countersign/internal/safetext"
	"countersign/proposal"
)

const chatHelp = `Ask about the project, or use a command:
  /fix [hint]     propose a tried patch for the failing tests
  /tests [scope]  run the tests
  /diff [ID]      show the latest proposal's diff
  /pending        list the proposals that wait for review
  /model [name]   show the model, or change to another
  /clear          start a new conversation
  /help           show this
  quit            leave; so do exit and Ctrl-D
@path in a message shows the model that file. Tab completes commands and paths.
Ctrl-C stops a turn. To apply a proposal, run approve in another terminal.`

// A conversation is a session in which the user talks to the model.
type conversation struct{ *session }

// hold reads and obeys lines until the user leaves. On a terminal it outlives a turn that fails.
func (c conversation) hold(ctx context.Context) error {
	interactive := c.console.Interactive()
	if interactive {
		c.console.Say("Talking to %s about %s.\n/help lists the commands, and quit leaves.", c.link.modelName(ctx), c.tools.Workspace.Dir())
	}
	for {
		line, err := c.console.ReadLine(ctx, c.state.Path("history"), func(line string) []string { return c.completions(ctx, line) })
		line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		switch {
		case errors.Is(err, io.EOF), slices.Contains([]string{"quit", "exit", "/quit", "/exit"}, strings.ToLower(line)):
			if !c.reporter.reported {
				c.reporter.report(ending{outcome: "answered"})
			}
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, context.Canceled), err == nil && line == "":
			continue
		case err != nil:
			return err
		}
		if err = c.followConfig(); err == nil {
			err = explain(c.link, c.turn(ctx, func(ctx context.Context) error { return c.obey(ctx, line) }))
		}
		if !interactive && endsScript(err) {
			return err
		}
		c.console.Answer("")
		cli.Report(c.streams.Err, "agent", err)
		if interactive {
			c.console.Say("")
		}
	}
}

// endsScript reports whether a turn's error ends a conversation that is not on a terminal.
// That is so for an interrupt, and when something is missing that later turns would need too.
func endsScript(err error) bool {
	if exit, ok := errors.AsType[*cli.Exit](err); ok {
		return exit.Code == cli.Missing
	}
	return err != nil
}

// followConfig has the next turn go by the config as it now is.
func (c conversation) followConfig() error {
	next, changed, err := c.renew(c.parts)
	if !changed {
		return err
	}
	next.proposer.Adopt(c.pendingID())
	c.close()
	c.parts = next
	c.chat.Tools = next.tools
	c.forgetHidden()
	return nil
}

// forgetHidden starts a new conversation if this one holds a file that has since been
// hidden. Each request would send it again, and the model's answers may quote it.
func (c conversation) forgetHidden() (forgot bool) {
	shown := c.chat.Shown()
	i := slices.IndexFunc(shown, c.tools.Workspace.Hidden)
	if i < 0 {
		return false
	}
	c.chat.Clear()
	c.save()
	c.console.Notice("the conversation so far shows %s, which is now hidden; starting a new one", shown[i])
	return true
}

// obey runs one line of the user's: a command, or a message for the model.
func (c conversation) obey(ctx context.Context, line string) error {
	command, rest, _ := strings.Cut(line, " ")
	rest = strings.TrimSpace(rest)
	switch command {
	case "/help":
		c.console.Say("%s", chatHelp)
	case "/clear":
		c.chat.Clear()
		c.proposer.Adopt("") // its proposal, if any, stays pending
		c.save()
		c.console.Say("This is a new conversation.")
	case "/pending":
		return c.listPending()
	case "/diff":
		return c.showDiff(rest)
	case "/model":
		err := c.link.changeModel(ctx, rest)
		if err == nil && rest != "" {
			c.save()
		}
		return err
	case "/tests":
		return c.chatTests(ctx, cmp.Or(rest, trial.All))
	case "/fix":
		err := c.fix(ctx, rest)
		c.recordFix()
		return err
	case "/approve":
		return usage(fmt.Errorf("agent cannot apply a patch; run %q in another terminal", cli.Command(c.flags, "approve")))
	default:
		// A line may well start with a path.
		if strings.HasPrefix(command, "/") && !strings.ContainsAny(command[1:], "/.") {
			return usage(fmt.Errorf("there is no command %s; /help lists them", command))
		}
		return c.answer(ctx, line, "")
	}
	return nil
}

func (c conversation) chatTests(ctx context.Context, scope string) error {
	if scopes := c.tester.Scopes(); !slices.Contains(scopes, scope) {
		return usage(oneOf("the scope", scope, scopes...))
	}
	report, err := c.tester.Run(ctx, scope, "")
	if err != nil {
		return err
	}
	text := strings.TrimSpace(report.Text(2000))
	if _, failures, ok := strings.Cut(text, "\n"); ok { // the count has just been shown
		c.console.Say("%s", failures)
	}
	c.chat.Record("The user ran the tests:\n" + text)
	c.save()
	return nil
}

func (c conversation) listPending() error {
	store := c.proposer.Store
	ids, err := store.IDs("")
	if err != nil {
		return err
	}
	for _, id := range ids {
		about := "cannot be read"
		if p, err := store.Get(id); err == nil {
			about = fmt.Sprintf("%-11s %s", p.Trial.Verdict, safetext.Cut(safetext.Line(p.Rationale), 52))
		}
		c.console.Say("%s  %s", proposal.ShortID(id), about)
	}
	if ids == nil {
		c.console.Say("No pending patch exists.")
	} else {
		c.console.Say("Review one with: %s", cli.Command(c.flags, "approve", "ID"))
	}
	return nil
}

// showDiff is a quick look. Only approve's preview shows the bytes that would be written.
func (c conversation) showDiff(prefix string) error {
	ids, err := c.proposer.Store.IDs(strings.ToLower(prefix))
	if own, _ := c.proposer.Pending(); own != nil && prefix == "" {
		ids = []string{own.ID}
	}
	if err != nil || ids == nil {
		c.console.Say("No pending patch exists%s.", strings.TrimSuffix(" that starts with "+prefix, " that starts with "))
		return err
	}
	id := ids[len(ids)-1]
	p, err := c.proposer.Store.Get(id)
	if err != nil {
		return err
	}
	patch, err := draft.Resume(c.tools.Workspace, p)
	if err != nil {
		hint := "refit it with: " + cli.Command(c.flags, "agent", "try", proposal.ShortID(id))
		return &cli.Exit{Code: cli.Refused, Err: err, Hint: hint}
	}
	var text strings.Builder
	for _, f := range patch.Files() {
		diff.WriteNames(&text, safetext.Line(f.Path), f.Action != proposal.ActionCreate, f.Action != proposal.ActionDelete)
		diff.WriteHunks(&text, f.OldText, f.NewText)
	}
	c.console.Diff(text.String())
	c.console.Say("Its verdict is %s. Review it with: %s", p.Trial.Verdict, cli.Command(c.flags, "approve", proposal.ShortID(id)))
	return nil
}
