package reply

import (
	"context"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft/linetext"
)

const (
	// A fragment replaces lines only if it is more like them than this.
	leastLikeness = 0.6
	// Beside a corrected function, other lines are more often an example of its use.
	leastBesideFunction = 0.75
	// shownBonus favours lines that the model was shown, and a file that it names.
	shownBonus = 0.05
)

// transcriptTags mark a block of commands or of their output.
const transcriptTags syntax.Words = "bash sh shell zsh console terminal cmd powershell output log pycon traceback"

// placeFragment treats a piece as a corrected copy of some lines, and replaces those.
func (m *merger) placeFragment(ctx context.Context, p *piece) error {
	if p.isEdit {
		return nil
	}
	bestScore := leastLikeness
	if slices.ContainsFunc(m.pieces, func(other *piece) bool { return other.rewrites != nil }) && m.changes() {
		bestScore = leastBesideFunction
	}
	var best *target
	var at, end int
	for _, t := range m.candidates(p) {
		if err := ctx.Err(); err != nil {
			return err
		}
		fragment := t.withoutOuterRemarks(p.Code)
		if len(fragment) == 0 || p.isTranscriptFor(t) {
			continue
		}
		if hasCopy(t.lines, linetext.Join(fragment)) && len(fragment) == len(linetext.Split(p.Code)) {
			p.placed = true
			return nil
		}
		first, last, score := t.locate(fragment)
		if t == p.named {
			score += shownBonus
		}
		if score > bestScore && !m.isAddition(t, fragment, t.lines[first]) {
			best = t
			bestScore = score
			at = first
			end = last
		}
	}
	if best == nil {
		return nil
	}
	fragment := best.withoutOuterRemarks(p.Code)
	was := strings.Join(best.lines[at:end], "\n")
	text := strings.Join(best.fit(best.lines[at:end], fragment, quotedLines(best.Path, linetext.Join(fragment))), "\n")
	if text != was {
		start := len(strings.Join(best.lines[:at], "\n")) + min(at, 1)
		best.splices = append(best.splices, splice{start, start + len(was), text, p})
	}
	p.placed = true
	m.need(p.Code)
	return nil
}

// isTranscriptFor reports whether a piece is commands or their output, as far as a file is
// concerned. It is not if the reply names the file, and that may be a script.
func (p *piece) isTranscriptFor(t *target) bool {
	mayBeItsScript := p.named == t && lang.Of(t.Path) == nil
	return transcriptTags.Has(p.Tag) && !mayBeItsScript
}

// need notes that the placed code uses the words of code.
func (m *merger) need(code string) { maps.Copy(m.needed, wordsOf(code)) }

// isRemark reports whether a line is a comment or a placeholder.
func (t *target) isRemark(line string) bool {
	line = strings.TrimSpace(line)
	if language := lang.Of(t.Path); language != nil && language.CommentSigns.Start(line) {
		return true
	}
	return spec.Phrases{"# ", "//", "/*", ellipsis, "…", cutMark}.Start(line) && suspicionOf(line) != unsuspected
}

// newRemarks returns a test for the remarks that the file does not have.
func (t *target) newRemarks() func(line string) bool {
	own := set{}
	for _, line := range t.lines {
		own[strings.TrimSpace(line)] = true
	}
	return func(line string) bool {
		text := strings.TrimSpace(line)
		if !t.isRemark(text) {
			return false
		}
		return !own[text] || suspicionOf(text) == certain
	}
}

// withoutOuterRemarks splits code into lines, and drops the new remarks at its two ends.
// At most, those stand for the rest of the file.
func (t *target) withoutOuterRemarks(code string) []string {
	lines := linetext.Split(code)
	isNew := t.newRemarks()
	isPadding := func(line string) bool { return isNew(line) || linetext.IsBlank(line) }
	for len(lines) > 0 && isPadding(lines[0]) {
		lines = lines[1:]
	}
	for len(lines) > 0 && isPadding(lines[len(lines)-1]) {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// locate returns the run of lines that fragment is most like, and how like, from 0 to about 1.
func (t *target) locate(fragment []string) (at, end int, score float64) {
	isNew := t.newRemarks()
	code := slices.DeleteFunc(slices.Clone(fragment), isNew)
	at, end, score = t.locateRun(code, 0)
	cut := slices.IndexFunc(fragment, isNew)
	if cut < 0 {
		return at, end, score
	}
	// A remark may stand for any number of lines, so each end is also looked for alone.
	tail := len(fragment)
	for !isNew(fragment[tail-1]) {
		tail--
	}
	first, after, headScore := t.locateRun(linetext.Split(linetext.Join(fragment[:cut])), 0)
	_, last, tailScore := t.locateRun(linetext.Split(linetext.Join(fragment[tail:])), after)
	if min(headScore, tailScore) > leastLikeness/2 && (headScore+tailScore)/2 > score {
		return first, last, (headScore + tailScore) / 2
	}
	return at, end, score
}

// locateRun is locate for a fragment that leaves nothing out, from a line on.
func (t *target) locateRun(fragment []string, from int) (at, end int, score float64) {
	if from >= len(t.lines) {
		return 0, 0, 0
	}
	at, score = linetext.Closest(t.lines[from:], fragment)
	at += from
	for _, place := range t.shown {
		first, last := max(place.Line-1, from), min(place.EndLine+1, len(t.lines))
		if first >= last {
			continue
		}
		in, alike := linetext.Closest(t.lines[first:min(last+len(fragment), len(t.lines))], fragment)
		if alike+shownBonus > score && first+in < last {
			at = first + in
			score = alike + shownBonus
		}
	}
	if len(fragment) > 2 {
		// Added or dropped lines mislead Closest, so a distinctive first line is trusted more.
		first := at
		starts := linetext.Occurrences(linetext.Trimmed(t.lines[from:]), linetext.Trimmed(fragment[:1]), 2)
		isDistinctive := len(starts) == 1 && len(fields(fragment[0])) > 3
		if isDistinctive {
			first = from + starts[0]
		}
		if last := endOf(t.lines, first, fragment); last > 0 && linetext.SameCode(t.lines[first], fragment[0]) {
			return first, last, (score + 1) / 2
		}
	}
	return at, min(at+len(fragment), len(t.lines)), score
}

// endOf returns the end of the lines that a fragment replaces, given their start, or 0. The
// fragment may add or drop lines, so it looks for the fragment's last line at the same depth.
func endOf(lines []string, at int, fragment []string) int {
	const farthest = 40
	last := fragment[len(fragment)-1]
	level := func(line, first string) int {
		return min(max(linetext.Width(linetext.Indent(line))-linetext.Width(linetext.Indent(first)), -1), 1)
	}
	ends := func(end int) bool {
		if end <= at+1 || end > len(lines) {
			return false
		}
		return linetext.SameCode(lines[end-1], last) && level(lines[end-1], lines[at]) == level(last, fragment[0])
	}
	// One statement ends at the first line that is back at its depth.
	isBack := func(first string) func(string) bool {
		return func(line string) bool { return !linetext.IsBlank(line) && level(line, first) <= 0 }
	}
	if slices.IndexFunc(fragment[1:], isBack(fragment[0])) == len(fragment)-2 {
		if end := at + 2 + slices.IndexFunc(lines[at+1:], isBack(lines[at])); ends(end) {
			return end
		}
	}
	for by := range farthest {
		if end := at + len(fragment) - by; ends(end) {
			return end
		}
		if end := at + len(fragment) + by; by <= 3 && ends(end) {
			return end
		}
	}
	return 0
}

// isAddition reports whether a fragment is new code, even if it resembles the given line of the file.
func (m *merger) isAddition(t *target, fragment []string, line string) bool {
	file := t.parsed()
	if file == nil || linetext.SameCode(line, fragment[0]) {
		return false
	}
	block := newOutline(t.Path, linetext.Join(fragment))
	if len(block.Funcs) > 0 { // A function that the file has would have been placed by its name.
		return true
	}
	return slices.ContainsFunc(block.Root.Kids, func(statement *syntax.Node) bool {
		if block.language.IsImport(statement) {
			return m.changes() || slices.ContainsFunc(importedNames(block, statement), file.lacks)
		}
		return slices.ContainsFunc(declares(statement), func(name string) bool { return m.needed[name] && !file.used[name] })
	})
}
