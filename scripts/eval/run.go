package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
)

// An engine is one way to ask for a repair.
type engine struct {
	form string // if empty, agent's default
	args []string
}

const (
	searchName   = "search"
	releasedName = "released"
	aiderName    = "aider"
)

func modelEngine(form string) engine { return engine{form, []string{"fix", "--engine", "model"}} }

func engines() map[string]engine {
	return map[string]engine{
		searchName:    {"", []string{"fix", "--engine", "search"}},
		"model":       modelEngine(""),
		"model-code":  modelEngine("code"),
		"model-tools": modelEngine("tools"),
		"auto":        {"", []string{"fix", "--engine", "auto"}},
		"loop":        {"", []string{"fix the failing test"}},
		releasedName:  modelEngine(""),
		aiderName:     {},
	}
}

type evaluation struct {
	current, released product
	aider             aider
	upstream          upstream
	results           results
	engines           []string
	realTime, budget  string
	logs              string
	stdout            io.Writer
}

// An outcome is how a system's run ended.
type outcome struct {
	exit
	grade       grade
	note, patch string
}

func runCommand(ctx context.Context, flags *flag.FlagSet, args []string, stdout io.Writer) error {
	e := evaluation{stdout: stdout}
	var chosen selection
	chosen.register(flags)
	e.current.register(flags)
	e.aider.register(flags)
	e.upstream.register(flags)
	e.results.register(flags)
	known := strings.Join(slices.Sorted(maps.Keys(engines())), ", ")
	list := flags.String("engines", searchName, "the engines, with commas between: "+known)
	limit := flags.Duration("limit", 0, "stop after this long, and report the cases that every engine finished (default: no limit)")
	flags.StringVar(&e.released.bin, "released", "", "a `folder` with an earlier agent and approve, for the engine of that name")
	flags.StringVar(&e.realTime, "realtime", "auto", "the `engines` for which a cached reply is replayed in real time")
	flags.StringVar(&e.budget, "budget", "", "passed on to agent as --budget")
	flags.StringVar(&e.logs, "logs", "", "a `folder` in which to keep what was printed, and the patch (default: that of -results)")
	if err := parse(flags, args); err != nil {
		return err
	}
	for name := range strings.SplitSeq(*list, ",") {
		if _, ok := engines()[name]; !ok || slices.Contains(e.engines, name) {
			return misuse(flags, "unknown or repeated engine %q: choose from %s", name, known)
		}
		e.engines = append(e.engines, name)
	}
	cases, err := chosen.runnable(stdout)
	if err != nil {
		return err
	}
	if err := e.open(ctx); err != nil {
		return err
	}
	return e.current.with(ctx, func() error {
		// A run that is cut short is still a mix of languages.
		scores, err := e.scoreAll(ctx, shuffled(cases), *limit)
		writeTable(stdout, e.engines, scores, len(cases))
		return errors.Join(err, trouble(scores))
	})
}

// open finds what the engines need, so that nothing is missed hours into a run.
func (e *evaluation) open(ctx context.Context) error {
	if slices.Contains(e.engines, releasedName) {
		if e.released.bin == "" {
			return errors.New("the engine released needs its binaries: give -released")
		}
		if err := e.released.open(ctx); err != nil {
			return err
		}
	}
	if slices.Contains(e.engines, aiderName) && !exists(e.aider.program) {
		return fmt.Errorf("there is no %s: run scripts/prepare-aider.sh", e.aider.program)
	}
	if slices.Equal(e.engines, []string{searchName}) {
		return nil
	}
	return e.upstream.connect(ctx)
}

// scoreAll returns the scores of whole cases only, so that every engine is
// measured on the same ones.
func (e *evaluation) scoreAll(ctx context.Context, cases []*testCase, limit time.Duration) ([]score, error) {
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	var scores []score
	for _, c := range cases {
		var row []score
		for _, name := range e.engines {
			s, err := e.scoreOnce(ctx, c, name)
			if errors.Is(err, context.DeadlineExceeded) {
				return scores, nil
			} else if err != nil {
				return scores, fmt.Errorf("%s with %s: %w", c.name(), name, err)
			}
			fmt.Fprintln(e.stdout, s)
			row = append(row, s)
		}
		scores = append(scores, row...)
	}
	return scores, nil
}

// scoreOnce runs an engine on a case, unless that has been done.
func (e *evaluation) scoreOnce(ctx context.Context, c *testCase, name string) (score, error) {
	s := score{c: c, Engine: name, Limit: e.current.timeout.String()}
	if name != searchName {
		s.Model = e.upstream.model
	}
	switch kept, found, err := e.results.read(c, name); {
	case err != nil:
		return s, err
	case found && (kept.Limit != s.Limit || kept.Model != s.Model):
		return s, fmt.Errorf("its result is for -timeout %s and -model %q: give those, or another -results", kept.Limit, kept.Model)
	case found:
		return kept, nil
	}
	err := c.inFixedCopy(ctx, func(project, private string) error {
		return e.score(ctx, &s, attempt{c, project, private, startClock(e.current.timeout)})
	})
	if err != nil {
		return s, err
	}
	return s, e.results.write(s)
}

func (e *evaluation) score(ctx context.Context, s *score, a attempt) error {
	proxy := e.upstream.startProxy(a.clock, slices.Contains(strings.Split(e.realTime, ","), s.Engine))
	o, err := e.repair(ctx, a, s.Engine, proxy.server.URL)
	spent, fault := proxy.finish()
	if err = errors.Join(err, fault, e.keep(s, o)); err != nil {
		return err
	}
	s.spending, s.Seconds = spent, o.elapsed.Seconds()
	s.Grade, s.Note, s.Interrupted = o.grade, o.note, o.timedOut
	if s.Grade == "" {
		s.Grade, err = a.c.judge(ctx, a.project)
	}
	return err
}

func (e *evaluation) repair(ctx context.Context, a attempt, name, host string) (outcome, error) {
	var flags []string
	if name != searchName {
		flags = append(flags, "--host", host, "--model", e.upstream.model)
	}
	if e.budget != "" {
		flags = append(flags, "--budget", e.budget)
	}
	switch name {
	case aiderName:
		return e.aider.repair(ctx, a, host, e.upstream.model)
	case releasedName:
		return e.released.repair(ctx, a, engines()[name], flags...)
	default:
		return e.current.repair(ctx, a, engines()[name], flags...)
	}
}

func (e *evaluation) keep(s *score, o outcome) error {
	dir := cmp.Or(e.logs, e.results.dir)
	if dir == "" {
		return nil
	}
	stem := s.c.name() + "." + s.Engine
	files := map[string]string{stem + ".log": o.output()}
	if o.patch != "" {
		files[stem+".patch"] = o.patch
	}
	return writeFiles(dir, files)
}

// trouble reports scores that are faults of the product or the set-up, where a
// miss is only a measurement.
func trouble(scores []score) error {
	var errs []error
	for _, s := range scores {
		untrue := s.Grade == failing && s.Engine == searchName && !s.Interrupted && !strings.HasSuffix(s.Note, leavesFailures)
		if s.Grade == broken || untrue {
			errs = append(errs, fmt.Errorf("%s with %s: %s: %s", s.c.name(), s.Engine, s.Grade, s.Note))
		}
	}
	return errors.Join(errs...)
}
