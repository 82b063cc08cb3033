package reply

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/linetext"
)

// A Gap is lines of a file that vanish where a new comment stands.
type Gap struct {
	Path          string
	Line, EndLine int // in the old text
}

func (g Gap) String() string { return linetext.Location(g.Path, g.Line, g.EndLine) }

// restoreCertain puts back the lines of old wherever text has an unmistakable placeholder.
// It uses no lexer, so it also works where the lines left out end in the middle of a string.
func restoreCertain(path, old, text string) string {
	known := lang.Of(path) != nil
	isPlaceholder := func(line string) bool {
		if line == cutMark || line == "…" {
			return true
		}
		// In a known language a lone ellipsis is left to findElisions, which can see if it is in a string.
		if line == ellipsis {
			return !known
		}
		// Code such as "...items" spreads a list.
		isSpread := strings.HasPrefix(line, ellipsis) && !strings.HasSuffix(line, ellipsis)
		if known && isSpread {
			return false
		}
		return placeholderSigns.Start(line) && suspicionOf(line) == certain
	}
	if !slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool { return isPlaceholder(strings.TrimSpace(line)) }) {
		return text
	}
	e := elisions{path: path, language: &spec.Language{}, steps: align(plainRows(old, isPlaceholder), plainRows(text, isPlaceholder))}
	restored, _ := e.restore(possible)
	return linetext.EndedAs(text, restored)
}

// elisions is an alignment, read for the places where a reply left code out.
type elisions struct {
	path     string
	language *spec.Language // empty if it is not known
	steps    []step
	added    set // the code of the new rows
}

// findElisions compares two texts of a file in any language.
func findElisions(path, old, text string) elisions {
	if language := lang.Of(path); language != nil && len(text) <= maxParsed {
		return elisions{path: path, language: language, steps: align(codeRows(path, old), codeRows(path, text))}
	}
	// In an unknown language a "#" may start a heading, so the words must show a placeholder too.
	isPlaceholder := func(line string) bool {
		return spec.Phrases{"# ", "//", "/*", "-- ", "<!--"}.Start(line) && suspicionOf(line) != unsuspected
	}
	return elisions{path: path, language: &spec.Language{}, steps: align(plainRows(old, isPlaceholder), plainRows(text, isPlaceholder))}
}

// restore returns the new text, with the old lines back in place of each comment that is at
// least as suspect as least. It also returns the gaps that it was not certain of.
func (e elisions) restore(least suspicion) (string, []Gap) {
	e.splitChancePairs()
	e.added = set{}
	for _, s := range e.steps {
		for _, r := range s.new {
			e.added[r.code()] = true
		}
	}
	var text strings.Builder
	var gaps []Gap
	for i, s := range e.steps {
		rows := s.new
		switch how := e.suspicionAt(i); {
		case how >= least:
			rows = e.refill(s)
			if code := codeIndexes(s.old); how != certain {
				gaps = append(gaps, Gap{e.path, s.old[code[0]].line, s.old[code[len(code)-1]].line})
			}
		case strongestSuspicion(s.new) == certain && !e.addsStub(s): // The placeholder stands only for comments.
			rows = e.refill(s)
		}
		text.WriteString(textOf(rows) + s.is.text)
	}
	return text.String(), gaps
}

// addsStub reports whether an ellipsis in a step may be the body of new code.
func (e elisions) addsStub(s step) bool {
	isEllipsis := func(r row) bool { return r.comment == ellipsis }
	first := slices.IndexFunc(s.new, row.isCode)
	if first < 0 || !e.language.Grammar.Constants.Has(ellipsis) {
		return false
	}
	return slices.ContainsFunc(s.new[first:], isEllipsis)
}

// strongestSuspicion returns the strongestSuspicion suspicion that the words of the rows' new comments raise.
func strongestSuspicion(rows []row) suspicion {
	most := unsuspected
	for _, r := range rows {
		if r.hasNewComment {
			most = max(most, suspicionOf(r.comment), possible)
		}
	}
	return most
}

// splitChancePairs undoes the pairs of lines that match only by chance below a placeholder.
//
// A reply may write "# ... existing code ..." and then new lines that resemble the code left
// out. The alignment takes them for edits of that code, and the placeholder then stands for
// nothing. One inexact pair is probably the fix itself, so only two or more are undone.
func (e *elisions) splitChancePairs() {
	const surelyCopied = 0.8
	var steps []step
	for i := 0; i < len(e.steps); i++ {
		s := e.steps[i]
		end := i
		if strongestSuspicion(s.new) >= likely && !slices.ContainsFunc(s.old, row.isCode) {
			isChangedChild := func(next step) bool { return next.changesLine() && len(next.is.indent()) > len(s.is.indent()) }
			for e.steps[end].likeness() < surelyCopied || isChangedChild(e.steps[end]) {
				end++
			}
		}
		if end >= i+2 {
			s = joined(e.steps[i : end+1])
			i = end
		}
		steps = append(steps, s)
	}
	e.steps = steps
}

// suspicionAt returns how surely a comment stands for the code that vanishes in a step.
func (e elisions) suspicionAt(i int) suspicion {
	s := e.steps[i]
	if !slices.ContainsFunc(s.old, row.isCode) {
		return unsuspected
	}
	around := append(slices.Clip(s.new), s.is)
	if i > 0 {
		around = append(around, e.steps[i-1].is)
	}
	if slices.ContainsFunc(s.old, isDoc) { // a docstring may be reworded
		around = rowsWhere(around, func(r row) bool { return !r.doc || suspicionOf(r.comment) != unsuspected })
	}
	if strongestSuspicion(s.new) == certain {
		return certain
	}
	how := strongestSuspicion(around)
	lost := e.lost(s)
	if how == unsuspected || len(lost) == 0 {
		return unsuspected
	}
	if how >= likely {
		return likely
	}
	written := rowsWhere(s.new, func(r row) bool { return r.isCode() && !e.isFiller(r) })
	oneForAnother := len(written) > 0 && len(lost) == 1
	if s.likeness() < closeCopy {
		written = append(written, s.is)
	}
	// New code that really replaces the lost code uses the same names, and follows its comment at once.
	reused := names(written...)
	switch {
	case standsApart(s.new), e.raises(lost) && !e.raises(written):
		return likely
	case !oneForAnother && shareOf(names(lost...), reused) == 0:
		return likely
	case slices.ContainsFunc(lost, func(r row) bool { return shareOf(names(r), reused) <= 0.5 }):
		return possible
	}
	return unsuspected
}

func (e elisions) raises(rows []row) bool {
	return slices.ContainsFunc(rows, func(r row) bool { return e.language.Raises.Has(r.words[0].key) })
}

// lost returns the old code of a step that has not been moved, nor made a comment.
func (e elisions) lost(s step) []row {
	commented := set{}
	for _, r := range s.new {
		commented[strings.TrimSpace(strings.Trim(r.comment, "#/*"))] = true
	}
	return slices.DeleteFunc(slices.Clone(s.old), func(r row) bool {
		if len(names(r)) == 0 || e.isFiller(r) {
			return true
		}
		return e.added[r.code()] || commented[strings.TrimSpace(r.text)]
	})
}

// isFiller reports whether a row is the statement that does nothing, such as "pass".
func (e elisions) isFiller(r row) bool {
	isLoneWord := len(r.words) == 1 && !r.quoted
	return isLoneWord && r.words[0].key == e.language.Pass
}

// standsApart reports whether a blank line follows a new comment.
func standsApart(rows []row) bool {
	for i := 1; i < len(rows); i++ {
		followsNewRemark := rows[i-1].hasNewComment && !rows[i-1].doc
		if followsNewRemark && rows[i].isBlank() {
			return true
		}
	}
	return false
}

// shareOf returns the fraction of these names that are among the others.
func shareOf(these, among set) float64 {
	n := 0
	for name := range these {
		if among[name] {
			n++
		}
	}
	return float64(n) / float64(max(len(these), 1))
}

// refill returns the new rows of a step, with the old ones in place of the placeholder.
func (e elisions) refill(s step) []row {
	at := 0
	most := unsuspected
	for i, r := range s.new {
		hasNoRealCode := !r.isCode() || e.isFiller(r)
		if how := strongestSuspicion(s.new[i : i+1]); how > most && hasNoRealCode {
			at = i
			most = how
		}
	}
	keep := func(rows []row) []row {
		_, code, _ := cutCode(rowsWhere(rows, e.survivesRefill))
		return code
	}
	if most == unsuspected {
		return slices.Concat(s.old, keep(s.new))
	}
	before := keep(s.new[:at])
	old := s.old
	after := keep(s.new[at+1:])
	// New code may wrap what it leaves out.
	if code := codeIndexes(old); before != nil && code != nil {
		depth := s.new[at].indent()
		if len(depth) > len(before[len(before)-1].indent()) {
			old = reindented(old, old[code[0]].indent(), depth)
		}
	}
	return slices.Concat(before, old, after)
}

// survivesRefill reports whether a new row is neither a filler nor surely a placeholder.
func (e elisions) survivesRefill(r row) bool {
	if r.isCode() {
		return !e.isFiller(r)
	}
	return suspicionOf(r.comment) != certain
}

// reindented returns the rows with one indentation for another.
func reindented(rows []row, from, to string) []row {
	rows = slices.Clone(rows)
	for i, r := range rows {
		rest, hasIndent := strings.CutPrefix(r.text, from)
		mayMove := !r.quoted && !linetext.IsBlank(rest)
		if hasIndent && mayMove {
			rows[i].text = to + rest
		}
	}
	return rows
}

// Gaps returns the places where the draft removes code and puts a comment there,
// which may have been meant to stand for it.
func Gaps(d draft.Draft) []Gap {
	var all []Gap
	for _, f := range d.Files() {
		if f.OldText != "" && f.NewText != "" {
			_, gaps := findElisions(f.Path, f.OldText, f.NewText).restore(possible)
			all = append(all, gaps...)
		}
	}
	return all
}
