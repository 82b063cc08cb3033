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

// converse holds a conversation. On a terminal it outlives a turn that fails.
func converse(ctx context.Context, s *session) error {
	interactive := s.console.Interactive()
	if interactive {
		s.console.Say("Talking to %s about %s.\n/help lists the commands, and quit leaves.", s.modelName(ctx), s.tools.Workspace.Dir())
	}
	for {
		line, err := s.console.ReadLine(ctx, s.state.Path("history"), func(line string) []string { return s.completions(ctx, line) })
		line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		switch {
		case errors.Is(err, io.EOF), slices.Contains([]string{"quit", "exit", "/quit", "/exit"}, strings.ToLower(line)):
			if !s.reported {
				s.report(ending{outcome: "answered"})
			}
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, context.Canceled), err == nil && line == "":
			continue
		case err != nil:
			return err
		}
		if err = s.followConfig(); err == nil {
			err = s.explain(s.turn(ctx, func(ctx context.Context) error { return s.obey(ctx, line) }))
		}
		if exit, ok := errors.AsType[*cli.Exit](err); !interactive && err != nil && (!ok || exit.Code == cli.Missing) {
			return err
		}
		s.console.EndStream("")
		cli.Report(s.streams.Err, "agent", err)
		if interactive {
			s.console.Say("")
		}
	}
}

// followConfig has the next turn go by the config as it now is.
func (s *session) followConfig() error {
	next, changed, err := s.renew(s.parts)
	if !changed {
		return err
	}
	next.proposer.Adopt(s.pendingID())
	s.close()
	s.parts, s.chat.Tools = next, next.tools
	s.forgetHidden()
	return nil
}

// forgetHidden starts a new conversation if this one holds a file that has since been
// hidden. Each request would send it again, and the model's answers may quote it.
func (s *session) forgetHidden() (forgot bool) {
	shown := s.chat.Shown()
	i := slices.IndexFunc(shown, s.tools.Workspace.Hidden)
	if i < 0 {
		return false
	}
	s.chat.Clear()
	s.save()
	s.console.Notice("the conversation so far shows %s, which is now hidden; starting a new one", shown[i])
	return true
}

// obey runs one line of the user's: a command, or a message for the model.
func (s *session) obey(ctx context.Context, line string) error {
	command, rest, _ := strings.Cut(line, " ")
	rest = strings.TrimSpace(rest)
	switch command {
	case "/help":
		s.console.Say("%s", chatHelp)
	case "/clear":
		s.chat.Clear()
		s.proposer.Adopt("") // its proposal, if any, stays pending
		s.save()
		s.console.Say("This is a new conversation.")
	case "/pending":
		return s.listPending()
	case "/diff":
		return s.showDiff(rest)
	case "/model":
		return s.changeModel(ctx, rest)
	case "/tests":
		return s.chatTests(ctx, cmp.Or(rest, trial.All))
	case "/fix":
		err := s.fix(ctx, rest)
		s.recordFix()
		return err
	case "/approve":
		return usage(fmt.Errorf("agent cannot apply a patch; run %q in another terminal", cli.Command(s.flags, "approve")))
	default:
		// A line may well start with a path.
		if strings.HasPrefix(command, "/") && !strings.ContainsAny(command[1:], "/.") {
			return usage(fmt.Errorf("there is no command %s; /help lists them", command))
		}
		return s.answer(ctx, line, "")
	}
	return nil
}

func (s *session) chatTests(ctx context.Context, scope string) error {
	if scopes := s.tester.Scopes(); !slices.Contains(scopes, scope) {
		return usage(oneOf("the scope", scope, scopes...))
	}
	report, err := s.tester.Run(ctx, scope, "")
	if err != nil {
		return err
	}
	text := strings.TrimSpace(report.Text(2000))
	if _, failures, ok := strings.Cut(text, "\n"); ok { // the count has just been shown
		s.console.Say("%s", failures)
	}
	s.chat.Record("The user ran the tests:\n" + text)
	s.save()
	return nil
}

func (s *session) listPending() error {
	store := s.proposer.Store
	ids, err := store.IDs("")
	if err != nil {
		return err
	}
	for _, id := range ids {
		about := "cannot be read"
		if p, err := store.Get(id); err == nil {
			about = fmt.Sprintf("%-11s %s", p.Trial.Verdict, safetext.Cut(safetext.Line(p.Rationale), 52))
		}
		s.console.Say("%s  %s", proposal.ShortID(id), about)
	}
	if ids == nil {
		s.console.Say("No pending patch exists.")
	} else {
		s.console.Say("Review one with: %s", cli.Command(s.flags, "approve", "ID"))
	}
	return nil
}

// showDiff is a quick look. Only approve's preview shows the bytes that would be written.
func (s *session) showDiff(prefix string) error {
	ids, err := s.proposer.Store.IDs(strings.ToLower(prefix))
	if own, _ := s.proposer.Pending(); own != nil && prefix == "" {
		ids = []string{own.ID}
	}
	if err != nil || ids == nil {
		s.console.Say("No pending patch exists%s.", strings.TrimSuffix(" that starts with "+prefix, " that starts with "))
		return err
	}
	id := ids[len(ids)-1]
	p, err := s.proposer.Store.Get(id)
	if err != nil {
		return err
	}
	patch, err := draft.Resume(s.tools.Workspace, p)
	if err != nil {
		hint := "refit it with: " + cli.Command(s.flags, "agent", "try", proposal.ShortID(id))
		return &cli.Exit{Code: cli.Refused, Err: err, Hint: hint}
	}
	var text strings.Builder
	for _, f := range patch.Files() {
		diff.WriteNames(&text, safetext.Line(f.Path), f.Action != proposal.ActionCreate, f.Action != proposal.ActionDelete)
		diff.WriteHunks(&text, f.OldText, f.NewText)
	}
	s.console.Diff(text.String())
	s.console.Say("Its verdict is %s. Review it with: %s", p.Trial.Verdict, cli.Command(s.flags, "approve", proposal.ShortID(id)))
	return nil
}
