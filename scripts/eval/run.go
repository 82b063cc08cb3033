package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
)

// An engine is one way to ask agent for a repair.
type engine struct {
	form string
	args []string
}

func engines() map[string]engine {
	return map[string]engine{
		"search":      {"", []string{"fix", "--engine", "search"}},
		"model-code":  {"code", []string{"fix", "--engine", "model"}},
		"model-tools": {"tools", []string{"fix", "--engine", "model"}},
		"auto":        {"", []string{"fix", "--engine", "auto"}},
		"loop":        {"", []string{"fix the failing test"}},
	}
}

type evaluation struct {
	product
	engines    []string
	agentFlags []string
	logs       string
	stdout     io.Writer
}

// A score is what one engine made of one case.
type score struct {
	c       *testCase
	engine  string
	grade   grade
	note    string
	result  result
	elapsed time.Duration
}

func runCommand(ctx context.Context, flags *flag.FlagSet, args []string, stdout io.Writer) error {
	e := evaluation{stdout: stdout}
	var chosen selection
	chosen.register(flags)
	e.register(flags)
	known := strings.Join(slices.Sorted(maps.Keys(engines())), ", ")
	list := flags.String("engines", "search", "the engines, with commas between: "+known)
	for _, name := range []string{"model", "host", "budget"} {
		flags.Func(name, "passed on to agent as --"+name, func(value string) error {
			e.agentFlags = append(e.agentFlags, "--"+name, value)
			return nil
		})
	}
	limit := flags.Duration("limit", 0, "stop after this long, and report the cases that every engine finished (default: no limit)")
	flags.StringVar(&e.logs, "logs", "", "a `folder` in which to keep what agent printed, and its patch")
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
	// A fixed shuffle, so that a run cut short is still a mix of languages.
	slices.SortStableFunc(cases, func(a, b *testCase) int {
		return cmp.Compare(crc32.ChecksumIEEE([]byte(a.name())), crc32.ChecksumIEEE([]byte(b.name())))
	})
	return e.with(ctx, func() error {
		scores, err := e.scoreAll(ctx, cases, *limit)
		writeTable(stdout, e.engines, scores, len(cases))
		return errors.Join(err, trouble(scores))
	})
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
			s := score{c: c, engine: name}
			err := c.inCopy(func(project, private string) error { return e.attempt(ctx, &s, project, private) })
			if errors.Is(err, context.DeadlineExceeded) {
				return scores, nil
			} else if err != nil {
				return scores, fmt.Errorf("%s: %w", c.name(), err)
			}
			fmt.Fprintln(e.stdout, s)
			row = append(row, s)
		}
		scores = append(scores, row...)
	}
	return scores, nil
}

func (e *evaluation) attempt(ctx context.Context, s *score, project, private string) error {
	engine := engines()[s.engine]
	got, err := e.agent(ctx, project, private, engine.form, slices.Concat(e.agentFlags, engine.args))
	if err != nil {
		return err
	}
	if err := e.keep(s, ".log", got.output()); err != nil {
		return err
	}
	r, ended := parseResult(got.stdout)
	s.result, s.elapsed, s.note = r, got.elapsed, r.Outcome
	switch {
	case got.timedOut:
		s.grade, s.note = unfixed, "stopped at -timeout"
	case r.Outcome == "test-is-wrong" && s.c.Kind == wrongTest:
		s.grade = right
	case r.Proposal != "":
		return e.apply(ctx, s, project, private)
	case !ended || r.Outcome == "error" || r.Outcome == "nothing-fails":
		s.grade, s.note = broken, fmt.Sprintf("%s (exit %d) %s", r.Outcome, got.code, gist(got.stderr))
	default:
		s.grade = unfixed
	}
	return nil
}

func (e *evaluation) apply(ctx context.Context, s *score, project, private string) error {
	patch, err := e.run(ctx, project, private, "approve", s.result.Proposal, "--patch")
	if err = errors.Join(err, e.keep(s, ".patch", patch.stdout)); err != nil {
		return err
	}
	applied, err := e.run(ctx, project, private, "approve", s.result.Proposal, "--approve")
	if err != nil {
		return err
	}
	if !applied.ok() {
		s.grade, s.note = broken, "approve refused: "+gist(applied.stderr)
		return nil
	}
	s.note = "verdict " + s.result.Verdict
	if s.result.Verdict == "drops-tests" { // which an exit code cannot show
		s.grade = failing
		return nil
	}
	s.grade, err = s.c.judge(ctx, project)
	return err
}

func (e *evaluation) keep(s *score, extension, text string) error {
	if e.logs == "" {
		return nil
	}
	return writeFiles(e.logs, map[string]string{s.c.name() + "." + s.engine + extension: text})
}

// gist is the last two lines, which for either binary are an error and its hint.
func gist(stderr string) string { return strings.ReplaceAll(lastLines(stderr, 2), "\n", "; ") }

// trouble reports scores that are faults of the product or the set-up, where a
// miss is only a measurement.
func trouble(scores []score) error {
	var errs []error
	for _, s := range scores {
		if s.grade == broken || s.grade == failing && s.engine == "search" {
			errs = append(errs, fmt.Errorf("%s with %s: %s: %s", s.c.name(), s.engine, s.grade, s.note))
		}
	}
	return errors.Join(errs...)
}
