package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	urfave "github.com/urfave/cli/v2"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/console"
	"countersign/internal/cli"
	"countersign/internal/config"
	"countersign/internal/state"
)

// A session is the parts of one run, wired together. Making one starts no
// process, opens no connection and walks no workspace.
type session struct {
	settings
	parts
	flags    *urfave.Context
	streams  cli.Streams
	console  *console.Console
	places   []cli.Place
	state    state.Dir
	chat     *chat.Chat
	link     *modelLink
	reporter *reporter
}

func withSession(c *urfave.Context, streams cli.Streams, do func(context.Context, *session, []string) error) error {
	asJSON := c.Bool("json") && c.Command.Name != "mcp" // mcp needs standard output for its protocol
	s := &session{flags: c, streams: streams, console: console.New(streams, asJSON), chat: &chat.Chat{}}
	s.link = &modelLink{settings: &s.settings, parts: &s.parts, chat: s.chat, console: s.console}
	s.reporter = &reporter{settings: &s.settings, parts: &s.parts, flags: c, chat: s.chat, console: s.console, began: time.Now()}
	ctx, stop := signal.NotifyContext(c.Context, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	err := s.wire()
	if err == nil {
		defer func() { s.close() }()                       // the parts may have been renewed by then
		if s.halfApplied() && c.Command.Name != "doctor" { // doctor reports that itself
			s.console.Notice("%s; %s", sayHalfApplied, s.recoveryHint())
		}
		err = do(ctx, s, cli.Args(c))
	}
	if err != nil && ctx.Err() != nil {
		err = context.Canceled
	}
	if err = explain(s.link, err); err != nil && !s.reporter.reported {
		s.reporter.report(ending{outcome: "error", err: err})
	}
	return err
}

const sayHalfApplied = "an apply or undo was interrupted, so the workspace may hold half a patch"

func (s *session) halfApplied() bool {
	return slices.ContainsFunc(s.places, func(p cli.Place) bool { return p.State.Interrupted() })
}

func (s *session) recoveryHint() string {
	return "recover first, with: " + cli.Command(s.flags, "approve", "list")
}

func (s *session) wire() error {
	places, err := cli.AgentPlaces(s.flags)
	if err != nil {
		return err
	}
	s.places = places
	dir := places[0].Dir
	st := places[0].State
	cfg, err := config.Load(config.UserPath(), dir)
	if err != nil {
		return usage(err)
	}
	if s.settings, err = resolve(s.flags, cfg); err != nil {
		return usage(err)
	}
	if s.link.backend, err = newBackend(&s.settings); err != nil {
		return usage(err)
	}
	// The key is in the model's options now. No child of ours may inherit it,
	// whatever sandbox.env lets through.
	os.Unsetenv(s.keyVariable)
	s.state = st
	if s.parts, err = s.newParts(cfg); err != nil {
		return err
	}
	*s.chat = chat.Chat{Model: s.link.backend, Tools: s.tools, Progress: s.console.Stream, State: st, MaxSteps: s.flags.Int("max-steps")}
	return nil
}

// turn runs one piece of work, which Ctrl-C stops.
func (s *session) turn(ctx context.Context, work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	// Work can be stuck where no context reaches, as in a write to a full pipe. A
	// second Ctrl-C then ends the program, unless it is only an echo of the first.
	context.AfterFunc(ctx, func() { time.AfterFunc(500*time.Millisecond, stop) })
	s.chat.NewTurn()
	s.newTurn()
	s.reporter.began = time.Now()
	s.reporter.reported = false
	faulted, err := s.proposer.UntilFault(ctx, work)
	interrupted := err != nil && ctx.Err() != nil
	if interrupted && !faulted {
		return context.Canceled
	}
	return err
}
