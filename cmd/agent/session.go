package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	urfave "github.com/urfave/cli/v2"

	"countersign/cmd/agent/internal/chat"
	"countersign/cmd/agent/internal/console"
	"countersign/cmd/agent/internal/fix"
	"countersign/cmd/agent/internal/history"
	"countersign/cmd/agent/internal/sandbox"
	"countersign/cmd/agent/internal/testrun"
	"countersign/cmd/agent/internal/toolchain"
	"countersign/cmd/agent/internal/tools"
	"countersign/cmd/agent/internal/trial"
	"countersign/cmd/agent/internal/web"
	"countersign/internal/audit"
	"countersign/internal/cli"
	"countersign/internal/config"
	"countersign/internal/state"
	"countersign/proposal"
	"countersign/workspace"
)

// A session is the parts of one run, wired together. Making one starts no
// process, opens no connection and walks no workspace.
type session struct {
	settings
	flags    *urfave.Context
	streams  cli.Streams
	console  *console.Console
	box      *sandbox.Sandbox
	tools    *tools.Toolbox
	places   []cli.Place
	state    state.Dir
	tester   *trial.Tester
	locator  *fix.Locator
	proposer *fix.Proposer
	chat     *chat.Chat
	backend  backend

	bug       string // the report of --bug
	connected bool
	began     time.Time // the turn under way
	reported  bool      // its result event is out
}

func withSession(c *urfave.Context, streams cli.Streams, do func(context.Context, *session, []string) error) error {
	s := &session{flags: c, streams: streams, console: console.New(streams, c.Bool("json") && c.Command.Name != "mcp"), began: time.Now(), chat: &chat.Chat{}}
	ctx, stop := signal.NotifyContext(c.Context, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	err := s.wire()
	if err == nil {
		defer s.tools.Workspace.Close()
		defer s.box.Close()
		if s.halfApplied() && c.Command.Name != "doctor" { // which has a line for it
			s.console.Notice("%s; %s", sayHalfApplied, s.recoveryHint())
		}
		err = do(ctx, s, cli.Args(c))
	}
	if err != nil && ctx.Err() != nil {
		err = context.Canceled
	}
	if err = s.explain(err); err != nil && !s.reported {
		s.report(ending{outcome: "error", err: err})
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
	dir, st := places[0].Dir, places[0].State
	cfg, err := config.Load(config.UserPath(), dir)
	if err != nil {
		return usage(err)
	}
	if s.settings, err = resolve(s.flags, cfg); err != nil {
		return usage(err)
	}
	if s.backend, err = newBackend(s.settings); err != nil {
		return usage(err)
	}
	ws, err := workspace.Open(dir, cfg.Hide...)
	if err != nil {
		return usage(err)
	}
	// The key is in the model's options now. No child of ours may inherit it,
	// whatever sandbox.env lets through.
	os.Unsetenv(s.keyVariable)
	s.box = sandbox.New(sandbox.Options{
		Workspace: dir, StateDir: st.Root, CacheDir: st.Path("cache"), Hidden: ws.Hidden,
		Toolchains: toolchain.Needs, Fixture: func(path string) bool { return trial.IsFixture(ws, cfg, path) },
		Level: sandbox.Level(strings.TrimPrefix(cfg.Sandbox.Level, "auto")),
		Read:  cfg.Sandbox.Read, Write: cfg.Sandbox.Write, Env: cfg.Sandbox.Env, Network: cfg.Sandbox.Network,
		MemoryMiB: int(cfg.Sandbox.MemoryMiB), Processes: int(cfg.Sandbox.Processes), ScratchMiB: int(cfg.Sandbox.ScratchMiB),
	})
	log := audit.Log{Path: st.AuditLog(), Program: "agent", Secrets: []string{s.model.APIKey}}
	s.state = st
	s.tester = &trial.Tester{
		Project: testrun.Project{Workspace: ws, Toolchains: toolchain.All()}, Goal: s.goal,
		Config: cfg, State: st, Box: s.box, Console: s.console,
		Confirm: s.console.Confirm, Unconfined: s.flags.Bool("unconfined-trials"), EditTests: s.flags.Bool("edit-tests"),
	}
	guard := trial.NewGuard(s.tester)
	s.proposer = &fix.Proposer{
		Workspace: ws, Guard: guard, Tester: s.tester, Store: proposal.NewStore(st.Pending()),
		Audit: log, Console: s.console, Name: s.model.Model,
	}
	s.locator = &fix.Locator{Tester: s.tester, Guard: guard, Console: s.console}
	s.tools = &tools.Toolbox{
		Workspace: ws, Tester: s.tester, Guard: guard, Proposer: s.proposer, Locator: s.locator,
		Audit: log, Console: s.console, Limit: tools.MaxResult, HasHistory: history.Top(ws) != "",
	}
	s.chat = &chat.Chat{Model: s.backend, Tools: s.tools, Console: s.console, State: st, MaxSteps: s.flags.Int("max-steps"), Form: s.form}
	return usage(s.wireWeb(cfg.Web))
}

func (s *session) wireWeb(cfg config.Web) (err error) {
	if cfg.SearXNG != "" {
		if s.tools.Searcher, err = web.NewSearXNG(cfg.SearXNG); err != nil {
			return err
		}
	}
	if len(cfg.Allow) > 0 {
		s.tools.Fetcher, err = web.NewFetcher(cfg.Allow, cfg.Private, func(url string) error {
			s.console.Step("fetch", url)
			return s.tools.Audit.Write(audit.Entry{Event: "fetched", Detail: url})
		})
	}
	return err
}

// newTurn forgets what the last turn found, since the user may have changed the
// workspace.
func (s *session) newTurn() {
	s.chat.NewTurn()
	s.tester.NewTurn()
	s.proposer.NewTurn()
}

// turn runs one piece of work, which Ctrl-C stops.
func (s *session) turn(ctx context.Context, work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	// Work can be stuck where no context reaches, as in a write to a full pipe. A
	// second Ctrl-C then ends the program, unless it is only an echo of the first.
	context.AfterFunc(ctx, func() { time.AfterFunc(500*time.Millisecond, stop) })
	s.newTurn()
	s.began, s.reported = time.Now(), false
	faulted, err := s.proposer.UntilFault(ctx, work)
	if !faulted && err != nil && ctx.Err() != nil {
		return context.Canceled
	}
	return err
}
