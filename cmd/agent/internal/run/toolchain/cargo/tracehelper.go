package cargo

import (
	"context"
	encoding "encoding/binary"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
)

const (
	traceHelper = "--countersign-cargo-trace"
	planName    = "plan.json"
)

// A tracePlan is what the trace helper is to do.
type tracePlan struct {
	Files                   []string // to put counters in
	Failing                 []string // the keys of tests
	FailingTime, SampleTime time.Duration
}

// A tracedTest is a line of the trace helper's output.
type tracedTest struct {
	Source, Crate, Key string
	Outcome            testrun.Outcome
	Lines              map[string][]int
}

// runTracePlan runs in the sandbox, and writes to the source files there.
func runTracePlan(args []string) error {
	if len(args) < 3 {
		return errors.New("the trace helper takes the scratch folder and a cargo command")
	}
	data, err := os.ReadFile(filepath.Join(args[0], planName))
	if err != nil {
		return err
	}
	var plan tracePlan
	if err := json.Unmarshal(data, &plan); err != nil {
		return err
	}
	b := newTestBuild(args[1:], plan.Failing)
	all, err := buildWithCounters(b, plan.Files)
	if err != nil {
		return err
	}
	t := tracer{b, all, filepath.Join(args[0], "counters")}
	return errors.Join(t.traceAll(plan.Failing, plan.FailingTime, 1), t.traceAll(testrun.Spread(b.others, testrun.MaxCheapSample), plan.SampleTime, 3))
}

// buildWithCounters takes the counters out of the functions where they do not compile.
func buildWithCounters(b *testBuild, names []string) (counters, error) {
	const maxBuilds = 3
	var files []*syntax.File
	for _, name := range names {
		if text, err := os.ReadFile(name); err == nil {
			files = append(files, lang.Parse(name, string(text)))
		}
	}
	var troubled []testrun.Place
	for range maxBuilds {
		var all counters
		for _, f := range files {
			// The file may be read-only.
			if err := errors.Join(os.Remove(f.Path), os.WriteFile(f.Path, []byte(all.addTo(f, troubled)), 0o600)); err != nil {
				return nil, err
			}
		}
		complaints, built := b.build(nil)
		if built {
			return all, nil
		}
		troubled = append(troubled, slices.Concat(complaints...)...)
	}
	return nil, errors.New("the project does not build with counters")
}

type tracer struct {
	*testBuild
	counters counters
	file     string
}

// traceAll prints what each test ran, until the time is up. One test may take limit/parts.
func (t tracer) traceAll(keys []string, limit, parts time.Duration) error {
	for end := time.Now().Add(limit); len(keys) > 0 && time.Now().Before(end); keys = keys[1:] {
		if err := t.traceOne(keys[0], min(time.Until(end), limit/parts)); err != nil {
			return err
		}
	}
	return nil
}

func (t tracer) traceOne(key string, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	cmd := t.commandFor(ctx, key)
	program := t.programs[key]
	if cmd == nil {
		return nil
	}
	if err := os.WriteFile(t.file, nil, 0o600); err != nil {
		return err
	}
	source, _ := filepath.Rel(cmd.Dir, program.Target.Source)
	traced := tracedTest{
		Source: filepath.ToSlash(source), Crate: strings.ReplaceAll(program.Target.Name, "-", "_"), Key: key,
		Outcome: testrun.Pass, Lines: map[string][]int{},
	}
	cmd.Env = slices.Concat(os.Environ(), cmd.Env, []string{counterFile + "=" + t.file})
	if cmd.Run() != nil {
		traced.Outcome = testrun.Fail
	}
	numbers, err := os.ReadFile(t.file)
	for ; len(numbers) >= 4; numbers = numbers[4:] {
		if n := int(encoding.LittleEndian.Uint32(numbers)); n < len(t.counters) {
			traced.Lines[t.counters[n].path] = append(traced.Lines[t.counters[n].path], t.counters[n].lines...)
		}
	}
	for file, lines := range traced.Lines {
		slices.Sort(lines)
		traced.Lines[file] = slices.Compact(lines)
	}
	if err != nil || len(traced.Lines) == 0 { // an ignored test has none
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(traced)
}
