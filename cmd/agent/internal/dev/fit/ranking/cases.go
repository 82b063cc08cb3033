package ranking

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"countersign/cmd/agent/internal/dev/fit/cases"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/toolchain"
	"countersign/workspace"
)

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
		found, err := cases.Read(folder)
		if err != nil {
			return nil, err
		}
		for _, known := range found {
			examples, err := c.examplesOf(ctx, known, priors)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", known.Name, err)
			}
			all = append(all, examples...)
		}
	}
	return all, nil
}

// examplesOf returns two examples for a traced fault: one with its trace, and one without.
func (c collector) examplesOf(ctx context.Context, known cases.Case, priors table) (all []*example, err error) {
	ws, err := workspace.Open(known.Project)
	if err != nil {
		return nil, err
	}
	defer ws.Close()
	faults, err := c.faults(ctx, known, ws)
	if err != nil {
		return nil, err
	}
	for _, f := range faults {
		for _, f := range []fault{f, f.untraced()} {
			observed, isCovered := locate.Observe(ctx, ws, f.Report, locate.Options{Patched: f.Patched, Passing: f.Sample})
			e := &example{name: known.Name, pkg: packageOf(known.Name), isReal: f.IsReal, column: uncovered}
			if isCovered {
				e.column = covered
			}
			e.sections = newCandidates(observed, f, priors.columns[e.column])
			all = append(all, e)
			if !isCovered {
				break
			}
		}
	}
	return all, ctx.Err()
}

// packageOf returns the name of a case up to its release or seed.
func packageOf(name string) string { return regexp.MustCompile(`-\d.*`).ReplaceAllString(name, "") }

func (f fault) untraced() fault {
	f.Sample = nil
	f.Report = new(*f.Report)
	f.Report.Tests = slices.Clone(f.Report.Tests)
	for i := range f.Report.Tests {
		t := &f.Report.Tests[i]
		t.Lines, t.Again, t.Steps, t.Locals = nil, nil, nil, nil
	}
	return f
}

// faults returns the case's own fault, and others that are injected where its passing tests would show them.
func (c collector) faults(ctx context.Context, known cases.Case, ws *workspace.Workspace) (faults []fault, err error) {
	kept := filepath.Join(c.cache, fmt.Sprintf("%s-%d.gob", known.Name, c.injections))
	if data, err := os.ReadFile(kept); err == nil {
		return faults, gob.NewDecoder(bytes.NewReader(data)).Decode(&faults)
	}
	fmt.Fprintln(c.log, "running", known.Name)
	if err := os.MkdirAll(c.cache, 0o755); err != nil {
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
	if faults, err = p.faults(ctx, known, c.injections); err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(faults); err != nil {
		return nil, err
	}
	return faults, os.WriteFile(kept, encoded.Bytes(), 0o644)
}

// A project is the code of one case, ready to run.
type project struct {
	ws    *workspace.Workspace
	box   *sandbox.Sandbox
	suite *testrun.Suite
}

// tracing allows enough time for the whole sample, so that the weights do not depend on the machine.
func tracing() testrun.Tracing {
	return testrun.Tracing{BuildTime: 5 * time.Minute, FailingTime: 20 * time.Second, SampleTime: 20 * time.Second}
}

func (p project) faults(ctx context.Context, known cases.Case, injections int) ([]fault, error) {
	path, lines, err := known.FaultyLines()
	if err != nil {
		return nil, err
	}
	f := fault{Path: path, Lines: lines, IsReal: known.Real.Goal != ""}
	req := testrun.Request{Timeout: 5 * time.Minute}
	matches := func(testrun.Test) bool { return true }
	if f.IsReal {
		goal, err := p.suite.Select(ctx, known.Real.Goal)
		if err != nil {
			return nil, err
		}
		req.Only, matches = goal.Only, goal.Matches
	}
	report, err := p.suite.Run(ctx, p.box, req)
	if err != nil {
		return nil, err
	}
	if f.Report, f.Sample, err = p.suite.Trace(ctx, p.box, req, report.Keep(matches), tracing()); err != nil {
		return nil, err
	}
	// A runner that traces no steps either needs a build for each injected fault, or gives no lines to put one on.
	if !f.IsReal || !slices.ContainsFunc(f.Report.Tests, func(t testrun.Test) bool { return len(t.Steps) > 0 }) {
		return []fault{f}, nil
	}
	injected, err := p.inject(ctx, f.Sample, known.Name, injections)
	return append([]fault{f}, injected...), err
}
