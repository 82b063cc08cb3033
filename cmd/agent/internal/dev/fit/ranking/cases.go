package ranking

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/toolchain"
	"countersign/workspace"
)

// A manifest is what matters here of the case.json of scripts/eval.
type manifest struct {
	Fault struct { // of an injected case
		Path string
		Line int
	}
	Real struct {
		Goal, Path   string
		ChangedLines []int `json:"changed_lines"`
	}
}

// A fault is the lines that a fix must change, with the run that shows it.
type fault struct {
	Path    string
	Lines   []int
	IsReal  bool
	Patched map[string]string
	Report  *testrun.Report
	Sample  []testrun.Test
}

// A collector turns cases into examples.
type collector struct {
	cache      string
	injections int
	log        io.Writer
}

func (c collector) examples(ctx context.Context, folders []string, priors table) ([]*example, error) {
	var all []*example
	for _, folder := range folders {
		manifests, _ := filepath.Glob(filepath.Join(folder, "*", "case.json"))
		if manifests == nil {
			return nil, fmt.Errorf("%s has no cases; docs/weights.md says how to make them", folder)
		}
		for _, name := range manifests {
			examples, err := c.examplesOf(ctx, filepath.Dir(name), priors)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			all = append(all, examples...)
		}
	}
	return all, nil
}

// examplesOf also takes each traced fault as a runner without a trace would report it.
func (c collector) examplesOf(ctx context.Context, dir string, priors table) (all []*example, err error) {
	ws, err := workspace.Open(filepath.Join(dir, "project"))
	if err != nil {
		return nil, err
	}
	defer ws.Close()
	faults, err := c.faults(ctx, dir, ws)
	if err != nil {
		return nil, err
	}
	for _, f := range faults {
		for _, f := range []fault{f, f.untraced()} {
			observed, isCovered := locate.Observe(ctx, ws, f.Report, locate.Options{Patched: f.Patched, Passing: f.Sample})
			e := &example{name: filepath.Base(dir), family: familyOf(filepath.Base(dir)), isReal: f.IsReal, column: uncovered}
			if isCovered {
				e.column = covered
			}
			e.sections = newCandidates(observed, f, priors.columns[e.column])
			if all = append(all, e); !isCovered {
				break
			}
		}
	}
	return all, ctx.Err()
}

// familyOf takes the release, or the seed, and what follows it off the name of a case.
func familyOf(name string) string { return regexp.MustCompile(`-\d.*`).ReplaceAllString(name, "") }

func (f fault) untraced() fault {
	f.Report, f.Sample = new(*f.Report), nil
	f.Report.Tests = slices.Clone(f.Report.Tests)
	for i := range f.Report.Tests {
		t := &f.Report.Tests[i]
		t.Lines, t.Again, t.Steps, t.Locals = nil, nil, nil, nil
	}
	return f
}

// faults returns the case's own fault, and others that are injected where its passing tests would show them.
func (c collector) faults(ctx context.Context, dir string, ws *workspace.Workspace) (faults []fault, err error) {
	kept := filepath.Join(c.cache, fmt.Sprintf("%s-%d.gob", filepath.Base(dir), c.injections))
	if data, err := os.ReadFile(kept); err == nil {
		return faults, gob.NewDecoder(bytes.NewReader(data)).Decode(&faults)
	}
	fmt.Fprintln(c.log, "running", filepath.Base(dir))
	var m manifest
	data, err := os.ReadFile(filepath.Join(dir, "case.json"))
	if err = errors.Join(err, json.Unmarshal(data, &m), os.MkdirAll(c.cache, 0o755)); err != nil {
		return nil, err
	}
	state, err := os.MkdirTemp("", "fit")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(state)
	p := project{ws: ws, box: sandbox.New(sandbox.Options{
		Workspace: ws.Dir(), StateDir: state, CacheDir: filepath.Join(state, "cache"), Hidden: ws.Hidden, Toolchains: toolchain.Needs,
	})}
	defer p.box.Close()
	if p.suite, err = (testrun.Project{Workspace: ws, Toolchains: toolchain.All()}).Detect(); err != nil {
		return nil, err
	}
	if faults, err = p.faults(ctx, m, filepath.Base(dir), c.injections); err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(faults); err != nil {
		return nil, err
	}
	return faults, os.WriteFile(kept, encoded.Bytes(), 0o644)
}

// A project is that of one case, ready to run.
type project struct {
	ws    *workspace.Workspace
	box   *sandbox.Sandbox
	suite *testrun.Suite
}

// tracing has time for the whole sample, so that the weights do not depend on the machine.
func tracing() testrun.Tracing {
	return testrun.Tracing{BuildTime: 5 * time.Minute, FailingTime: 20 * time.Second, SampleTime: 20 * time.Second}
}

func (p project) faults(ctx context.Context, m manifest, seed string, injections int) ([]fault, error) {
	f := fault{Path: m.Fault.Path, Lines: []int{m.Fault.Line}}
	req, matches := testrun.Request{Timeout: 5 * time.Minute}, func(testrun.Test) bool { return true }
	if m.Real.Goal != "" {
		goal, err := p.suite.Select(ctx, m.Real.Goal)
		if err != nil {
			return nil, err
		}
		f = fault{Path: m.Real.Path, Lines: m.Real.ChangedLines, IsReal: true}
		req.Only, matches = goal.Only, goal.Matches
	}
	report, err := p.suite.Run(ctx, p.box, req)
	if err != nil {
		return nil, err
	}
	if f.Report, f.Sample, err = p.suite.Trace(ctx, p.box, req, report.Keep(matches), tracing()); err != nil {
		return nil, err
	}
	// The traces that have no steps need a build each, or have no lines to choose from.
	if !f.IsReal || !slices.ContainsFunc(f.Report.Tests, func(t testrun.Test) bool { return len(t.Steps) > 0 }) {
		return []fault{f}, nil
	}
	injected, err := p.inject(ctx, f.Sample, seed, injections)
	return append([]fault{f}, injected...), err
}
