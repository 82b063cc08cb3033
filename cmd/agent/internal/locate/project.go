package locate

import (
	"context"
	"slices"
	"strings"
	"sync"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/workspace"
)

// These bound the work, whatever the size of the workspace.
const (
	maxFileBytes   = 1 << 20
	maxParsedBytes = 6 << 20
)

// A project is the part of the workspace that the evidence has led to.
type project struct {
	ws       *workspace.Workspace
	editable func(path string) bool
	report   *testrun.Report
	failures []testrun.Test
	tests    []testrun.Test // the report's, and the passing sample

	files   []*file          // in the order of loading
	byPath  map[string]*file // nil for a file that cannot be used
	defs    map[string][]*section
	members map[string][]*section // by the name of their owner
	parsed  int                   // bytes
	finder  finder
}

func newProject(ws *workspace.Workspace, report *testrun.Report, opts Options) *project {
	return &project{
		ws: ws, editable: opts.Editable,
		report: report, failures: failuresOf(report), tests: slices.Concat(report.Tests, opts.Passing),
		byPath: map[string]*file{}, defs: map[string][]*section{}, members: map[string][]*section{},
		finder: finder{ws: ws, patched: opts.Patched, listed: map[string][]workspace.Entry{}, texts: map[string]scannedText{}},
	}
}

// failuresOf returns the failing tests, less any that has a failing subtest.
func failuresOf(report *testrun.Report) []testrun.Test {
	parents := map[string]bool{}
	return slices.DeleteFunc(report.Failures(), func(t testrun.Test) bool {
		for i, c := range t.Name {
			spacedSeparator := strings.HasPrefix(t.Name[i:], " (") || strings.HasPrefix(t.Name[i:], " > ")
			if c == '/' || spacedSeparator {
				parents[t.Name[:i]] = true
			}
		}
		return parents[t.Name]
	})
}

// load returns the file at path, or nil if it is missing, not text or over a limit.
func (p *project) load(ctx context.Context, path string) *file {
	if _, known := p.byPath[path]; !known {
		p.loadAll(ctx, []string{path})
	}
	return p.byPath[path]
}

// loadAll parses files side by side, since that is most of the time that a ranking takes.
func (p *project) loadAll(ctx context.Context, paths []string) {
	var parsing sync.WaitGroup
	first := len(p.files)
	for _, path := range paths {
		if ctx.Err() != nil || p.parsed > maxParsedBytes {
			break
		}
		if _, known := p.byPath[path]; known || path == "" {
			continue
		}
		// Tests and rules go by the real path, so a link is no way round them.
		resolved, text, ok := p.finder.read(path)
		if ok && p.byPath[resolved] == nil {
			f := &file{path: resolved, text: text, language: lang.Of(resolved), test: lang.IsTest(resolved)}
			if !f.test && !isMinified(text) {
				f.editable = p.editable == nil || p.editable(resolved)
			}
			parsing.Go(f.parse)
			p.files = append(p.files, f)
			p.parsed += len(text)
			p.byPath[resolved] = f
		}
		p.byPath[path] = p.byPath[resolved]
	}
	parsing.Wait()
	for _, f := range p.files[first:] {
		p.noteDefinitions(f)
	}
}

func (p *project) noteDefinitions(f *file) {
	for _, sec := range f.sections {
		for _, name := range sec.defines {
			p.defs[name] = append(p.defs[name], sec)
		}
		if sec.owner != "" {
			p.members[sec.owner] = append(p.members[sec.owner], sec)
		}
		if f.isComponent() {
			name := componentName(f.path)
			p.members[name] = append(p.members[name], sec)
		}
	}
}

// search loads the files that the words of text lead to.
func (p *project) search(ctx context.Context, text string) {
	if said := wordSet(text); len(said) > 0 {
		p.loadAll(ctx, p.finder.find(ctx, said, p.files[:min(len(p.files), maxFound)]))
	}
}

// loadIfEmpty loads the nearest files if nothing has led to any code, as when a
// command fails in silence. In a small project that is all of it.
func (p *project) loadIfEmpty(ctx context.Context) {
	for range p.sections {
		return
	}
	paths := p.finder.nearby(ctx, nil, p.report.Output)
	for _, l := range paths[:min(len(paths), maxFound)] {
		p.load(ctx, l.path)
	}
}

// at returns the file of a place, or nil if it has no such line.
func (p *project) at(ctx context.Context, place testrun.Place) *file {
	if f := p.load(ctx, place.Path); f != nil && f.has(place.Line) {
		return f
	}
	return nil
}

// sections yields every section that may be a suspect.
func (p *project) sections(yield func(*section) bool) {
	for _, f := range p.files {
		if !f.editable {
			continue
		}
		for _, sec := range f.sections {
			mayBeSuspect := !sec.isTest() && !p.isPlaceholder(sec)
			if mayBeSuspect && !yield(sec) {
				return
			}
		}
	}
}

// isPlaceholder reports whether a section is idle, and a function of the same name runs
// in its place. An idle function with no such namesake may be the fault.
func (p *project) isPlaceholder(sec *section) bool {
	return sec.isIdle() && slices.ContainsFunc(p.defs[sec.name], func(other *section) bool {
		hasBody := other.function && !other.stub
		runsAsProduct := !other.isIdle() && !other.isTest()
		return hasBody && runsAsProduct
	})
}

// isIdle reports whether a section has no code that runs on this system, and the failure does not lie in it.
func (sec *section) isIdle() bool {
	runsNothing := sec.stub || sec.file.neverRuns
	return runsNothing && sec.clues[onStack]+sec.clues[nearError] == 0
}
