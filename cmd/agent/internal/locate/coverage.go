package locate

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/bits"
	"slices"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
)

const (
	maxCoveredFiles = 100
	maxCoveredTests = 512 // failing ones, and as many passing ones
)

// A testSet has a bit for each test.
type testSet [maxCoveredTests / 64]uint64

func (s *testSet) add(test int) { s[test/64] |= 1 << (test % 64) }

func (s *testSet) len() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// A spectrum is the tests that ran a statement.
type spectrum struct {
	failing, passing testSet
	recurs           bool // a failing test ran it on its second run too, or had no second run
}

func (s *spectrum) merge(other *spectrum) {
	s.recurs = s.recurs || other.recurs
	for i := range s.failing {
		s.failing[i] |= other.failing[i]
		s.passing[i] |= other.passing[i]
	}
}

// coverage holds a spectrum for each statement that ran, at the statement's head.
type coverage struct {
	failing, passing []testrun.Test
	spectra          map[*file][]*spectrum
}

// newCoverage loads the files that failing tests ran. It returns nil if there are none.
func (p *project) newCoverage(ctx context.Context) *coverage {
	c := &coverage{spectra: map[*file][]*spectrum{}}
	c.failing = slices.DeleteFunc(slices.Clone(p.failures), func(t testrun.Test) bool { return len(t.Lines) == 0 })
	c.failing = testrun.Spread(c.failing, maxCoveredTests)
	for i, t := range c.failing {
		c.failing[i].Lines = withFrames(t.Lines, t.Frames)
	}
	share := map[string]float64{}
	for _, t := range c.failing {
		for path := range t.Lines {
			share[path]++
		}
	}
	passed := map[string]float64{}
	for _, t := range p.tests {
		relevant := false
		for path := range t.Lines {
			if t.Outcome == testrun.Pass && share[path] > 0 {
				passed[path]++
				relevant = true
			}
		}
		if relevant {
			c.passing = append(c.passing, t)
		}
	}
	c.passing = testrun.Spread(c.passing, maxCoveredTests)
	ranked := slices.SortedFunc(maps.Keys(share), func(a, b string) int {
		return cmp.Or(cmp.Compare(share[b], share[a]), cmp.Compare(passed[a], passed[b]), cmp.Compare(a, b))
	})
	for _, path := range ranked[:min(len(ranked), maxCoveredFiles)] {
		f := p.load(ctx, path)
		if f == nil {
			continue
		}
		if f.editable && f.src != nil {
			c.record(f, path)
		}
	}
	if len(c.spectra) == 0 {
		return nil
	}
	return c
}

// withFrames adds the lines of a failure's stack. They did run, though a trace that was cut short lacks them.
func withFrames(lines map[string][]int, frames []testrun.Place) map[string][]int {
	lines = maps.Clone(lines)
	for _, frame := range frames {
		lines[frame.Path] = append(slices.Clip(lines[frame.Path]), frame.Line)
	}
	return lines
}

func (c *coverage) record(f *file, path string) {
	for i, t := range slices.Concat(c.failing, c.passing) {
		for _, n := range t.Lines[path] {
			if !f.has(n) || !f.lines[n].hasCode() {
				continue
			}
			if s := c.at(f, n); i < len(c.failing) {
				_, again := slices.BinarySearch(t.Again[path], n)
				if again || t.Again == nil {
					s.recurs = true
				}
				s.failing.add(i)
			} else {
				s.passing.add(i - len(c.failing))
			}
		}
	}
}

// at returns the spectrum of the statement that holds line n.
func (c *coverage) at(f *file, n int) *spectrum {
	if c.spectra[f] == nil {
		c.spectra[f] = make([]*spectrum, len(f.lines))
	}
	s := &c.spectra[f][f.lines[n].head]
	if *s == nil {
		*s = new(spectrum)
	}
	return *s
}

// markCoverage marks each line by the tests that ran it.
func (p *project) markCoverage(c *coverage) {
	for sec := range p.sections {
		if sec.function && c.spectra[sec.file] != nil {
			c.fillIn(sec)
		}
	}
	for range 2 { // a table may be built from constants
		for sec := range p.sections {
			if c.spectra[sec.file] != nil {
				c.passToDeclarations(p, sec)
			}
		}
	}
	for sec := range p.sections {
		if c.spectra[sec.file] != nil {
			c.mark(sec)
		}
	}
	p.markBest()
}

func (p *project) markBest() {
	best := math.Inf(-1)
	for sec := range p.sections {
		if sec.clues[sectionRan] > 0 && !sec.onlyOnce() {
			best = max(best, sec.clues[bestInSection])
		}
	}
	for sec := range p.sections {
		for _, l := range sec.own {
			l.clues[bestOfAll] = (l.clues[ran] - l.clues[ranOnce]) * truth(l.ochiai >= best-0.01)
		}
	}
}

func (sec *section) onlyOnce() bool { return sec.file.lines[sec.line].clues[ranOnce] > 0 }

// fillIn counts as run the lines that take effect though no tool records them: a
// signature with its defaults, and a case that was tested but not taken.
func (c *coverage) fillIn(sec *section) {
	f := sec.file
	for n, l := range sec.own {
		if l.statement.Is(syntax.Case) && l.parent > 0 {
			c.at(f, n).merge(c.at(f, l.parent))
		}
		if l.head == n {
			c.at(f, sec.line).merge(c.at(f, n))
		}
	}
}

// passToDeclarations counts a constant or table as run by the tests that ran a use of it.
func (c *coverage) passToDeclarations(p *project, sec *section) {
	for n, t := range sec.file.tokens(sec.line, sec.endLine) {
		isRead := t.Kind == syntax.Ident && !n.IsWritten()
		isLabel := n.Plays(syntax.Key) && n.Is(syntax.Label)
		if !isRead || isLabel {
			continue
		}
		for _, d := range p.defs[t.Text] {
			isDeclaration := !d.function && !d.isTest()
			if isDeclaration && d != sec {
				c.at(d.file, d.line).merge(c.at(sec.file, c.keyLine(sec, t.Line)))
			}
		}
	}
}

// keyLine returns the line whose spectrum stands for line n. All the lines of a declaration share one.
func (c *coverage) keyLine(sec *section, n int) int {
	if sec.function {
		return n
	}
	return sec.line
}

// suspicion returns the two factors of the Ochiai measure, as logarithms that
// are 0 at best: the share of the failing tests that ran a statement, and the
// share of its tests that fail.
func (c *coverage) suspicion(s *spectrum) (explains, specific float64) {
	failing, passing := float64(s.failing.len()), float64(s.passing.len())
	explains = math.Log((failing + 0.05) / (float64(len(c.failing)) + 0.05))
	specific = math.Log((failing + 0.05) / (failing + passing + 0.05))
	return explains, specific
}

func (c *coverage) mark(sec *section) {
	f := sec.file
	if c.at(f, sec.line).failing.len() == 0 {
		return
	}
	sec.implicated = true
	sec.clues[sectionRan] = 1
	best := math.Inf(-1)
	for n, l := range sec.own {
		if !l.hasCode() {
			continue
		}
		s := c.at(f, c.keyLine(sec, n))
		if s.failing.len() > 0 {
			l.clues[ran] = 1
			l.clues[ranOnce] = truth(!s.recurs)
			explains, failingShare := c.suspicion(s)
			l.ochiai = explains + failingShare
			l.clues[specific] = failingShare
			l.clues[explainsAll] = truth(s.failing.len() == len(c.failing))
			l.clues[onlyFailing] = truth(s.passing.len() == 0 && s.recurs)
			best = max(best, l.ochiai)
		}
	}
	sec.clues[bestInSection] = best
	_, sec.clues[sectionSpecific] = c.suspicion(c.at(f, sec.line))
	sec.clues[newPath] = truth(c.hasNewPath(sec))
}

// hasNewPath reports whether passing tests ran a function, but none of them ran
// just the statements that the failing tests did.
func (c *coverage) hasNewPath(sec *section) bool {
	alike := c.at(sec.file, sec.line).passing
	if alike.len() == 0 {
		return false
	}
	for n, l := range sec.own {
		if l.head != n {
			continue
		}
		s := c.at(sec.file, c.keyLine(sec, n))
		for i := range alike {
			if s.failing.len() > 0 {
				alike[i] &= s.passing[i]
			} else {
				alike[i] &^= s.passing[i]
			}
		}
	}
	return alike.len() == 0
}

// closes reports whether line n only ends a block or opens its alternative.
func (f *file) closes(n int) bool {
	for holder, t := range f.tokens(n, n) {
		bare := holder.Is(syntax.Clause, syntax.Case) && t.Kind == syntax.Keyword
		if !bare && !syntax.Words("} ) ] { , ; :").Has(t.Text) {
			return false
		}
	}
	return true
}
