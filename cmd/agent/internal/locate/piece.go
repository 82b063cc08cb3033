package locate

import (
	"cmp"
	"math"
	"slices"
)

const (
	headingBytes = 60  // allowed for the heading of each piece
	maxPieces    = 400 // on all pages together

	windowReach = 3 // lines on either side of a suspect line
	// The ranking is surer than it should be of what stands out, so a page takes a root of a function's odds.
	doubt = 0.7
)

// A piece is the code of a section, the part of a long one that ran, or a window of a huge one.
type piece struct {
	section *section
	lines   selection
	score   float64
	size    int
}

// pieces returns what could be shown, the most suspicion for its size first.
func (e *Evidence) pieces(room int) []piece {
	var all []piece
	for i, sec := range e.suspects[:min(len(e.suspects), maxPieces)] {
		most := room / 3
		if i == 0 { // A function is best read in one piece, so the first may take the whole page.
			most = room - 2*headingBytes
		}
		all = append(all, sec.pieces(most)...)
	}
	for i, p := range all {
		all[i].size = headingBytes + cost(p.section.fenced(p.lines))
		if p.section.function && p.section.implicated {
			all[i].score *= math.Pow(p.section.score/e.suspects[0].score, doubt-1)
		}
	}
	all = slices.DeleteFunc(all, func(p piece) bool { return p.size > room })
	slices.SortStableFunc(all, func(a, b piece) int { return cmp.Compare(b.value(), a.value()) })
	return all[:min(len(all), maxPieces)]
}

// pieces returns as much of a section as fits in one piece of this size, or else windows.
func (sec *section) pieces(most int) []piece {
	for _, choose := range []func() selection{sec.code, sec.entered} {
		if lines := choose(); cost(sec.fenced(lines)) <= most {
			return []piece{{section: sec, lines: lines, score: sec.score}}
		}
	}
	return sec.windows()
}

func (p piece) value() float64 { return p.score / float64(p.size) }

// entered returns a section's code, less the insides of the longer blocks that no failing
// test entered. Each keeps its condition, which may be the fault.
func (sec *section) entered() selection {
	const shortest = 4 // lines
	lines := sec.code()
	if sec.clues[sectionRan] == 0 {
		return lines
	}
	for n := sec.line + 1; n <= sec.endLine; n++ {
		first, last := sec.file.blockUnder(n)
		if last-first+1 < shortest || sec.file.isSuspectBlock(first, last) {
			continue
		}
		for m := first; m <= last; m++ {
			delete(lines, m)
		}
		n = last
	}
	return lines
}

// blockUnder returns the lines of the statements that are nested in the one which starts
// at line n. If there are none, last is less than first.
func (f *file) blockUnder(n int) (first, last int) {
	_, last = f.statement(n)
	first = last + 1
	if f.lines[n].head != n {
		return first, last
	}
	for f.has(last+1) && f.lines[last+1].parent >= n {
		last++
	}
	return first, last
}

// isSuspectBlock reports whether any of these lines ran in a failing test, or is pointed at in another way.
func (f *file) isSuspectBlock(first, last int) bool {
	return slices.ContainsFunc(f.lines[first:last+1], func(l line) bool {
		c := l.clues
		return c[ran]+c[hinted]+c[changed]+c[broke]+c[crashed]+c[raised]+c[calling] > 0
	})
}

// windows divides the suspect lines of a section among windows round the likeliest ones.
func (sec *section) windows() []piece {
	lines := sec.file.lines
	var likeliest []int
	for n, l := range sec.own {
		if l.score > 0 {
			likeliest = append(likeliest, n)
		}
	}
	slices.SortStableFunc(likeliest, func(a, b int) int { return cmp.Compare(lines[b].score, lines[a].score) })
	var windows []piece
	taken := selection{}
	code := sec.code()
	for _, n := range likeliest {
		if taken[n] {
			continue
		}
		w := piece{section: sec, lines: selection{}}
		first, _ := sec.file.shortStatement(max(n-windowReach, sec.line))
		_, last := sec.file.shortStatement(min(n+windowReach, sec.endLine))
		for m := max(first, sec.line); m <= min(last, sec.endLine); m++ {
			if !taken[m] && lines[m].section == sec {
				w.score += lines[m].score
			}
			if code[m] {
				w.lines[m] = true
				taken[m] = true
			}
		}
		windows = append(windows, w)
	}
	return windows
}
