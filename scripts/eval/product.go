package main

import (
	"bytes"
	"cmp"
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

	config    string
	takesGoal bool // the first release has no --test
}

// An attempt is one system's go at one case, in a copy of its project.
type attempt struct {
	c                *testCase
	project, private string
	clock            *clock
}

func (p *product) register(flags *flag.FlagSet) {
	flags.StringVar(&p.bin, "bin", "", "a `folder` with agent and approve (default: build them)")
	flags.StringVar(&p.configFile, "config", "", "a user's config `file` for agent, without form or test (default: none)")
	flags.StringVar(&p.extra, "agent-flags", "", "more `flags` for agent, with spaces between")
	flags.DurationVar(&p.timeout, "timeout", 10*time.Minute, "the time for one case, at the end of which it is interrupted")
}

// with calls f once the binaries are there.
func (p *product) with(ctx context.Context, f func() error) error {
	return inTemp(func(dir string) error {
		if p.bin == "" {
			p.bin = dir
			if _, err := output(ctx, "go", "build", "-o", dir, "countersign/cmd/agent", "countersign/cmd/approve"); err != nil {
				return err
			}
		}
		if err := p.open(ctx); err != nil {
			return err
		}
		return f()
	})
}

func (p *product) open(ctx context.Context) (err error) {
	if p.configFile != "" {
		b, err := os.ReadFile(p.configFile)
		if err != nil {
			return err
		}
		p.config = string(b) + "\n"
	}
	if p.bin, err = filepath.Abs(p.bin); err != nil {
		return err
	}
	help, err := output(ctx, filepath.Join(p.bin, "agent"), "--help")
	p.takesGoal = bytes.Contains(help, []byte("--test "))
	return err
}

func (p *product) command(a attempt, program string, args ...string) process {
	return process{
		argv:  append([]string{filepath.Join(p.bin, program), "-C", a.project}, args...),
		dir:   a.project,
		limit: testLimit,
		env: []string{
			"COUNTERSIGN_STATE_DIR=" + filepath.Join(a.private, "state"),
			"XDG_CONFIG_HOME=" + filepath.Join(a.private, "config"),
		},
	}
}

// agent runs with --json, until it ends or the attempt's time is up.
func (p *product) agent(ctx context.Context, a attempt, e engine, flags ...string) (exit, error) {
	config := p.config
	if e.form != "" {
		config += "form: " + e.form + "\n"
	}
	goalArgs, goalConfig := p.goal(a.c, e)
	if err := writeFiles(a.private, map[string]string{"config/countersign/config.yaml": config + goalConfig}); err != nil {
		return exit{}, err
	}
	args := slices.Concat([]string{"--json"}, strings.Fields(p.extra), flags, e.args, goalArgs)
	got, err := p.command(a, "agent", args...).runUntil(ctx, a.clock)
	if err == nil && got.code == 2 && !strings.Contains(got.stderr, "goroutine ") { // a crash exits 2 as well
		err = fmt.Errorf("agent refused its flags or config:\n%s", lastLines(got.stderr, 5))
	}
	return got, err
}

// goal returns the arguments and the config that point agent at a real fault's test.
func (p *product) goal(c *testCase, e engine) (args []string, config string) {
	switch {
	case c.Fault != nil && c.Fault.Goal != "":
		return []string{"--test", c.Fault.Goal}, ""
	case c.Real == nil:
		return nil, ""
	case p.takesGoal:
		return []string{"--test", c.Real.Goal}, ""
	}
	if e.args[0] == "fix" {
		args = []string{c.Real.Goal}
	}
	if !slices.Equal(c.Real.NearbyCommand, c.Command) {
		command, _ := json.Marshal(c.Real.NearbyCommand) // strings always encode
		config = fmt.Sprintf("test:\n  command: %s\n", command)
	}
	return args, config
}

// leftPending returns the proposal with the best verdict, for a run that named none.
func (p *product) leftPending(ctx context.Context, a attempt) (result, error) {
	listed, err := p.command(a, "approve", "list", "--json").run(ctx)
	if err != nil {
		return result{}, err
	}
	type entry struct{ ID, Verdict string }
	var pending []entry
	if err := json.Unmarshal([]byte(cmp.Or(listed.stdout, "[]")), &pending); err != nil || len(pending) == 0 {
		return result{}, err
	}
	rank := func(e entry) int { return slices.Index([]string{"no-change", "improves", "passes"}, e.Verdict) }
	best := slices.MaxFunc(pending, func(a, b entry) int { return cmp.Compare(rank(a), rank(b)) })
	return result{Proposal: best.ID, Verdict: best.Verdict}, nil
}

// result is the last event that agent prints.
type result struct {
	Event    string   `json:"event"`
	Proposal string   `json:"proposal"`
	Verdict  string   `json:"verdict"`
	Outcome  string   `json:"outcome"`
	Caveats  []string `json:"caveats"`
}

// leavesFailures ends the note of a proposal that says that tests outside its goal still fail.
const leavesFailures = ", with other tests failing"

func parseResult(stdout string) (result, bool) {
	var r result
	if json.Unmarshal([]byte(lastLines(stdout, 1)), &r) != nil || r.Event != "result" {
		return result{}, false
	}
	return r, true
}

// repair lets agent propose, and approve apply. The grade is empty if there is a
// patch to judge.
func (p *product) repair(ctx context.Context, a attempt, e engine, flags ...string) (o outcome, err error) {
	if o.exit, err = p.agent(ctx, a, e, flags...); err != nil {
		return o, err
	}
	r, ended := parseResult(o.stdout)
	if r.Proposal == "" && o.timedOut {
		if r, err = p.leftPending(ctx, a); err != nil {
			return o, err
		}
	}
	switch {
	case r.Outcome == "test-is-wrong" && a.c.Kind == wrongTest:
		o.grade, o.note = right, r.Outcome
	case r.Proposal != "":
		return p.apply(ctx, a, r, o)
	case !o.timedOut && (!ended || r.Outcome == "error" || r.Outcome == "nothing-fails"):
		o.grade, o.note = broken, fmt.Sprintf("%s (exit %d) %s", r.Outcome, o.code, gist(o.stderr))
	default:
		o.grade, o.note = unfixed, r.Outcome
	}
	return o, nil
}

func (p *product) apply(ctx context.Context, a attempt, r result, o outcome) (outcome, error) {
	patch, err := p.command(a, "approve", r.Proposal, "--patch").run(ctx)
	if err != nil {
		return o, err
	}
	o.patch, o.note = patch.stdout, "verdict "+r.Verdict
	if strings.Contains(strings.Join(r.Caveats, "\n"), "with or without the patch") {
		o.note += leavesFailures
	}
	switch applied, err := p.command(a, "approve", r.Proposal, "--approve").run(ctx); {
	case err != nil:
		return o, err
	case !applied.ok():
		o.grade, o.note = broken, "approve refused: "+gist(applied.stderr)
	case r.Verdict == "drops-tests": // which an exit code cannot show
		o.grade = failing
	}
	return o, nil
}

// gist is the last two lines, which for either binary are an error and its hint.
func gist(stderr string) string { return strings.ReplaceAll(lastLines(stderr, 2), "\n", "; ") }
