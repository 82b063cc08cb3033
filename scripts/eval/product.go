package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// product runs agent and approve, apart from the user's own state and config.
type product struct {
	bin, configFile, extra string
	timeout                time.Duration

	config string
}

func (p *product) register(flags *flag.FlagSet) {
	flags.StringVar(&p.bin, "bin", "", "a `folder` with agent and approve (default: build them)")
	flags.StringVar(&p.configFile, "config", "", "a user's config `file` for agent, without form (default: none)")
	flags.StringVar(&p.extra, "agent-flags", "", "more `flags` for agent, with spaces between")
	flags.DurationVar(&p.timeout, "timeout", 10*time.Minute, "the longest that agent may take on one case")
}

// with calls f once the binaries are there.
func (p *product) with(ctx context.Context, f func() error) (err error) {
	if p.configFile != "" {
		b, err := os.ReadFile(p.configFile)
		if err != nil {
			return err
		}
		p.config = string(b) + "\n"
	}
	if p.bin != "" {
		if p.bin, err = filepath.Abs(p.bin); err != nil {
			return err
		}
		return f()
	}
	return inTemp(func(dir string) error {
		p.bin = dir
		if _, err := output(ctx, "go", "build", "-o", dir, "countersign/cmd/agent", "countersign/cmd/approve"); err != nil {
			return err
		}
		return f()
	})
}

func (p *product) run(ctx context.Context, project, private, program string, args ...string) (exit, error) {
	return process{
		argv:  append([]string{filepath.Join(p.bin, program), "-C", project}, args...),
		dir:   project,
		limit: p.timeout,
		env: []string{
			"COUNTERSIGN_STATE_DIR=" + filepath.Join(private, "state"),
			"XDG_CONFIG_HOME=" + filepath.Join(private, "config"),
		},
	}.run(ctx)
}

// agent runs with --json. An empty form leaves agent's default in force.
func (p *product) agent(ctx context.Context, project, private, form string, args []string) (exit, error) {
	config := p.config
	if form != "" {
		config += "form: " + form + "\n"
	}
	if err := writeFiles(private, map[string]string{"config/countersign/config.yaml": config}); err != nil {
		return exit{}, err
	}
	got, err := p.run(ctx, project, private, "agent", slices.Concat([]string{"--json"}, strings.Fields(p.extra), args)...)
	if err == nil && got.code == 2 && !strings.Contains(got.stderr, "goroutine ") { // a crash exits 2 as well
		err = fmt.Errorf("agent refused its flags or config:\n%s", lastLines(got.stderr, 5))
	}
	return got, err
}

// result is the last event that agent prints.
type result struct {
	Event        string `json:"event"`
	Proposal     string `json:"proposal"`
	Verdict      string `json:"verdict"`
	Outcome      string `json:"outcome"`
	Calls        int    `json:"calls"`
	PromptTokens int    `json:"prompt_tokens"`
	ReplyTokens  int    `json:"reply_tokens"`
}

func parseResult(stdout string) (result, bool) {
	var r result
	if json.Unmarshal([]byte(lastLines(stdout, 1)), &r) != nil || r.Event != "result" {
		return result{}, false
	}
	return r, true
}
