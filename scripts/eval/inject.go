package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// attempts is how many faults are tried before a package is given up.
const attempts = 60

// A stdlib is one language's installed standard library.
type stdlib struct {
	language, runner string
	packages         []string
	command          []string
	probeFlags       []string // make command end sooner on a fault
	// load returns a standalone copy of a package, and the faults it could have.
	load func(ctx context.Context, name string) (files map[string]string, faults []mutation, err error)
	// testFailed tells a failed test from a failed build or a hang.
	testFailed func(output string) bool
}

// A mutation replaces the bytes from Start to End, which lie on one line.
type mutation struct {
	Kind  string `json:"kind"`
	Path  string `json:"path"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  string `json:"text"`
}

type faultKind struct {
	name, size string
	weight     int
}

// faultKinds follows studies of real one-statement fixes in this much: wrong
// names are the commonest by far, and wrong operators are a small share.
func faultKinds() []faultKind {
	return []faultKind{
		{"wrong-name", singleToken, 24},
		{"wrong-function", singleToken, 12},
		{"wrong-attribute", singleToken, 10},
		{"wrong-constant", singleToken, 12},
		{"wrong-operator", singleToken, 10},
		{"missing-not", singleToken, 3},
		{"missing-operand", oneLine, 7},
		{"missing-condition", oneLine, 7},
		{"missing-argument", oneLine, 6},
		{"missing-call", oneLine, 5},
		{"swapped-arguments", oneLine, 4},
	}
}

func injectCommand(ctx context.Context, flags *flag.FlagSet, args []string, stdout io.Writer) error {
	language := flags.String("language", "", "go or python")
	seed := flags.Uint64("seed", 1, "the same seed gives the same faults on the same toolchain")
	count := flags.Int("count", 24, "how many cases to write")
	out := flags.String("out", "", "the `folder` to write them in")
	if err := parse(flags, args); err != nil {
		return err
	}
	lib, known := map[string]stdlib{"go": goStdlib(), "python": pythonStdlib()}[*language]
	if !known || *out == "" || *count < 1 {
		return misuse(flags, "give -language go or python, -out, and a -count of at least 1")
	}
	return inTemp(func(stage string) error {
		in := injector{lib: lib, seed: *seed, out: *out, stage: stage, log: stdout, subjects: map[string]*subject{}}
		return in.inject(ctx, *count)
	})
}

type injector struct {
	lib        stdlib
	seed       uint64
	out, stage string
	log        io.Writer
	subjects   map[string]*subject
}

// A subject is a package whose copy passes its tests. Faults are tried in one
// folder, because the folder is part of the key in Go's build cache.
type subject struct {
	dir    string
	files  map[string]string
	faults map[string][]mutation // by kind; each is drawn once
	limit  time.Duration
}

// errUnusable marks a package that cannot give a case with this toolchain.
var errUnusable = errors.New("skipped")

// inject takes the packages in turn, so that each gives an equal share.
func (in *injector) inject(ctx context.Context, count int) error {
	queue := slices.Clone(in.lib.packages)
	rand.New(rand.NewPCG(in.seed, 0)).Shuffle(len(queue), func(i, j int) { queue[i], queue[j] = queue[j], queue[i] })
	for n := 1; n <= count; queue = queue[1:] {
		if len(queue) == 0 {
			return fmt.Errorf("no package is left to copy: install a %s that has its standard library's tests", in.lib.language)
		}
		switch err := in.writeCase(ctx, queue[0], n); {
		case errors.Is(err, errUnusable):
			fmt.Fprintf(in.log, "%s: %v\n", queue[0], err)
		case err != nil:
			return err
		default:
			queue = append(queue, queue[0])
			n++
		}
	}
	return nil
}

func (in *injector) writeCase(ctx context.Context, pkg string, n int) error {
	c := &testCase{Language: in.lib.language, Runner: in.lib.runner, Command: in.lib.command}
	c.dir = filepath.Join(in.out, fmt.Sprintf("%s-%d-%03d-%s", c.Language, in.seed, n, strings.ReplaceAll(pkg, "/", "-")))
	if exists(c.dir) {
		return fmt.Errorf("%s exists: choose another -out or -seed", c.dir)
	}
	s, err := in.subject(ctx, pkg)
	if err != nil {
		return err
	}
	kind, m, err := in.findFault(ctx, s, rand.New(rand.NewPCG(in.seed, uint64(n))))
	if err != nil {
		return err
	}
	good := s.files[m.Path]
	c.Kind, c.SingleToken = kind.size, kind.size == singleToken
	c.Summary = fmt.Sprintf("%s in a copy of %s: %#q became %#q", m.Kind, pkg, good[m.Start:m.End], m.Text)
	c.Fix = []edit{m.undo(good)}
	c.Fault = &fault{Path: m.Path, Line: 1 + strings.Count(good[:m.Start], "\n"), Kind: m.Kind}
	manifest, err := json.MarshalIndent(c, "", "  ")
	if err != nil {
		return err
	}
	if err := writeFiles(c.project(), s.files); err != nil {
		return err
	}
	if err := writeFiles(c.project(), map[string]string{m.Path: m.apply(good)}); err != nil {
		return err
	}
	fmt.Fprintf(in.log, "%-40s %-18s %s:%d\n", c.name(), m.Kind, m.Path, c.Fault.Line)
	return writeFiles(c.dir, map[string]string{"case.json": string(manifest) + "\n"})
}

func (in *injector) subject(ctx context.Context, pkg string) (*subject, error) {
	if s := in.subjects[pkg]; s != nil {
		return s, nil
	}
	files, faults, err := in.lib.load(ctx, pkg)
	if err != nil {
		return nil, err
	}
	s := &subject{dir: filepath.Join(in.stage, fmt.Sprint(slices.Index(in.lib.packages, pkg))), files: files, faults: map[string][]mutation{}}
	for _, m := range faults {
		if was := files[m.Path][m.Start:m.End]; was != m.Text && !strings.Contains(was, "\n") {
			s.faults[m.Kind] = append(s.faults[m.Kind], m)
		}
	}
	if err := writeFiles(s.dir, files); err != nil {
		return nil, err
	}
	clean, err := in.probe(ctx, s.dir, 5*time.Minute)
	if err != nil {
		return nil, err
	}
	if !clean.ok() {
		return nil, fmt.Errorf("%w, because its copy fails with no fault in it:\n%s", errUnusable, lastLines(clean.output(), 8))
	}
	s.limit = 5*time.Second + 4*clean.elapsed
	in.subjects[pkg] = s
	return s, nil
}

func (in *injector) probe(ctx context.Context, dir string, limit time.Duration) (exit, error) {
	return runTests(ctx, dir, slices.Concat(in.lib.command, in.lib.probeFlags), limit)
}

func (in *injector) findFault(ctx context.Context, s *subject, rng *rand.Rand) (faultKind, mutation, error) {
	for range attempts {
		kind, m, ok := s.draw(rng)
		if !ok {
			break
		}
		good := s.files[m.Path]
		if err := writeFiles(s.dir, map[string]string{m.Path: m.apply(good)}); err != nil {
			return kind, m, err
		}
		// The whole suite runs, as it will for agent: a later test may hang.
		got, err := in.probe(ctx, s.dir, s.limit)
		if err = errors.Join(err, writeFiles(s.dir, map[string]string{m.Path: good})); err != nil {
			return kind, m, err
		}
		if got.code != 0 && !got.timedOut && in.lib.testFailed(got.output()) {
			return kind, m, nil
		}
	}
	return faultKind{}, mutation{}, fmt.Errorf("%w, because no further fault made a test fail", errUnusable)
}

// draw picks a kind by weight, then a place, then one of the faults of that
// place, so that a function with many names gets no more than its share.
func (s *subject) draw(rng *rand.Rand) (faultKind, mutation, bool) {
	var urn []faultKind
	for _, kind := range faultKinds() {
		if len(s.faults[kind.name]) > 0 {
			urn = append(urn, slices.Repeat([]faultKind{kind}, kind.weight)...)
		}
	}
	if len(urn) == 0 {
		return faultKind{}, mutation{}, false
	}
	kind := urn[rng.IntN(len(urn))]
	faults := s.faults[kind.name]
	var starts []int
	for i, m := range faults {
		if i == 0 || m.Path != faults[i-1].Path || m.Start != faults[i-1].Start {
			starts = append(starts, i)
		}
	}
	place := rng.IntN(len(starts))
	from, to := starts[place], append(starts, len(faults))[place+1]
	m := faults[from+rng.IntN(to-from)]
	s.faults[kind.name] = slices.Delete(faults, from, to)
	return kind, m, true
}

func (m mutation) apply(good string) string { return good[:m.Start] + m.Text + good[m.End:] }

// undo returns the edit that takes the fault out again: its line, with as many
// lines round it as make it unique.
func (m mutation) undo(good string) edit {
	bad := m.apply(good)
	from, to := m.Start, m.Start+len(m.Text)
	for {
		from = strings.LastIndexByte(bad[:from], '\n') + 1
		rest, _, _ := strings.Cut(bad[to:], "\n")
		to += len(rest)
		if once(bad, bad[from:to]) {
			return edit{Path: m.Path, OldText: bad[from:to], NewText: good[from : to+len(good)-len(bad)]}
		}
		from, to = max(0, from-1), min(len(bad), to+1)
	}
}
