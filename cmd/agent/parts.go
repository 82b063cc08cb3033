package main

import (
	"reflect"
	"strings"

	"countersign/cmd/agent/internal/assist/tools"
	"countersign/cmd/agent/internal/assist/web"
	"countersign/cmd/agent/internal/code/history"
	"countersign/cmd/agent/internal/fix"
	"countersign/cmd/agent/internal/locate/failure"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/toolchain"
	"countersign/cmd/agent/internal/trial"
	"countersign/internal/audit"
	"countersign/internal/config"
	"countersign/proposal"
	"countersign/workspace"
)

// parts are what a config decides: what may be read, and how the tests run. When the
// config changes they are all made anew, so that none keeps a rule of the old one.
type parts struct {
	config   *config.Config
	box      *sandbox.Sandbox
	tools    *tools.Toolbox
	tester   *trial.Tester
	locator  *failure.Locator
	proposer *fix.Proposer
}

func (s *session) newParts(cfg *config.Config) (parts, error) {
	dir := s.places[0].Dir
	st := s.state
	ws, err := workspace.Open(dir, cfg.Hide...)
	if err != nil {
		return parts{}, usage(err)
	}
	p := parts{config: cfg}
	p.box = sandbox.New(sandbox.Options{
		Workspace: dir, StateDir: st.Root, CacheDir: st.Path("cache"), Hidden: ws.Hidden,
		Toolchains: toolchain.Needs, Fixture: func(path string) bool { return trial.IsFixture(ws, cfg, path) },
		Level: sandbox.Level(strings.TrimPrefix(cfg.Sandbox.Level, "auto")),
		Read:  cfg.Sandbox.Read, Write: cfg.Sandbox.Write, Env: cfg.Sandbox.Env, Network: cfg.Sandbox.Network, Services: cfg.Sandbox.Services,
		MemoryMiB: int(cfg.Sandbox.MemoryMiB), Processes: int(cfg.Sandbox.Processes), ScratchMiB: int(cfg.Sandbox.ScratchMiB),
	})
	log := audit.Log{Path: st.AuditLog(), Program: "agent", Secrets: []string{s.model.APIKey}}
	p.tester = &trial.Tester{
		Project: testrun.Project{Workspace: ws, Toolchains: toolchain.All()}, Goal: s.goal,
		Config: cfg, State: st, Box: p.box, Progress: s.console.Stream,
		Confirm: s.console.Confirm, Unconfined: s.flags.Bool("unconfined-trials"), EditTests: s.flags.Bool("edit-tests"),
	}
	guard := trial.NewGuard(p.tester)
	p.proposer = &fix.Proposer{
		Workspace: ws, Guard: guard, Tester: p.tester, Store: proposal.NewStore(st.Pending()),
		Audit: log, Progress: s.console.Stream, Name: s.model.Model,
	}
	p.locator = &failure.Locator{Tester: p.tester, Guard: guard, Progress: s.console.Stream}
	p.tools = &tools.Toolbox{
		Workspace: ws, Tester: p.tester, Guard: guard, Proposer: p.proposer, Locator: p.locator,
		Audit: log, Progress: s.console.Stream, Limit: tools.MaxResult, HasHistory: history.Top(ws) != "",
	}
	if err := addWebTools(p.tools, cfg.Web); err != nil {
		p.close()
		return parts{}, usage(err)
	}
	return p, nil
}

func addWebTools(box *tools.Toolbox, cfg config.Web) (err error) {
	if cfg.SearXNG != "" {
		if box.Searcher, err = web.NewSearXNG(cfg.SearXNG); err != nil {
			return err
		}
	}
	if len(cfg.Allow) > 0 {
		box.Fetcher, err = web.NewFetcher(cfg.Allow, cfg.Private, func(url string) error {
			box.Progress.Step("fetch", url)
			return box.Audit.Write(audit.Entry{Event: "fetched", Detail: url})
		})
	}
	return err
}

// renew reads the config again. If it has changed, it returns the parts to use in place
// of old. The model and its server stay as they were chosen at the start.
//
// A config that cannot be read is an error: it may have been meant to hide something.
func (s *session) renew(old parts) (next parts, changed bool, err error) {
	cfg, err := config.Load(config.UserPath(), s.places[0].Dir)
	if err != nil || reflect.DeepEqual(cfg, old.config) {
		return old, false, usage(err)
	}
	if _, err := resolve(s.flags, cfg); err != nil {
		return old, false, usage(err)
	}
	if next, err = s.newParts(cfg); err != nil {
		return old, false, err
	}
	next.tools.Limit = old.tools.Limit
	next.tools.Guard.SetSeen(old.tools.Guard.Seen())
	next.tester.Confirm = old.tester.Confirm
	next.proposer.KeepsCancelled = old.proposer.KeepsCancelled
	return next, true, nil
}

// pendingID returns the ID of the conversation's proposal, or "".
func (p parts) pendingID() string {
	if pending, _ := p.proposer.Pending(); pending != nil {
		return pending.ID
	}
	return ""
}

func (p parts) close() {
	p.box.Close()
	p.tools.Workspace.Close()
}

// newTurn forgets what the last turn found, since the user may have changed the
// workspace.
func (p parts) newTurn() {
	p.tester.NewTurn()
	p.proposer.NewTurn()
}
