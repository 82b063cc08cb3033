package reply

import (
	"regexp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/linetext"
)

const (
	ellipsis = "..."
	cutMark  = "[... cut ...]" // as the evidence writes it
	// A pair of rows that are less alike than this may be a new line and an old one.
	closeCopy = 0.65
)

var (
	// In a known language these words only settle what the structure leaves open.
	omissionWords = regexp.MustCompile(`(?i)\b(unchanged|unmodified|omitted|snip|as (before|above)|(stays?|remains?) the same|same as|` +
		`rest of|(existing|previous|original|remaining|other|same)( \w+)? (code|logic|lines|checks|methods|implementation|body))\b`)
	placeholderSigns = spec.Phrases{"#", "/", "{/*", "--", "<!--", ";", "%", ellipsis, "[" + ellipsis, "(" + ellipsis}
	anyComment       = regexp.MustCompile(`(?s)^(\{?/\*+|//+|#+|--|<!--|;+|%+)?\s*(.*?)\s*(\*/\}?|-->)?$`)
)

// A suspicion is how surely a comment stands for code that was left out.
type suspicion int

const (
	innocent suspicion = iota
	possible           // it more likely explains the code that follows
	likely
	certain
)

// wording returns what the words of a comment alone suggest.
func wording(comment string) suspicion {
	const longest = 200
	if len(comment) > longest {
		return innocent
	}
	words := anyComment.FindStringSubmatch(comment)[2]
	words = strings.ReplaceAll(strings.Trim(words, `()[]<>"' `), "…", ellipsis)
	opens, closes := strings.HasPrefix(words, ellipsis), strings.HasSuffix(words, ellipsis)
	omits := omissionWords.MatchString(words)
	switch {
	case opens && closes, (opens || closes) && omits:
		return certain
	case opens, closes, omits:
		return likely
	}
	return innocent
}

// A Gap is lines of a file that vanish where a new comment stands.
type Gap struct {
	Path          string
	Line, EndLine int // in the old text
}

func (g Gap) String() string { return linetext.Location(g.Path, g.Line, g.EndLine) }

// restoreCertain puts back the lines of old for which text has a placeholder
// that can be nothing else. It needs no lexer, so a cut may run through a string.
func restoreCertain(path, old, text string) string {
	known := lang.Of(path) != nil
	isPlaceholder := func(line string) bool {
		if line == cutMark || line == "…" {
			return true
		}
		// The lexer tells a lone ellipsis from one in a string.
		if line == ellipsis {
			return !known
		}
		if known && strings.HasPrefix(line, ellipsis) && !strings.HasSuffix(line, ellipsis) { // it may spread a list
			return false
		}
		return placeholderSigns.Start(line) && wording(line) == certain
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
	// Here a sign may as well start a heading, so the words must tell.
	isPlaceholder := func(line string) bool {
		return spec.Phrases{"# ", "//", "/*", "-- ", "<!--"}.Start(line) && wording(line) != innocent
	}
	return elisions{path: path, language: &spec.Language{}, steps: align(plainRows(old, isPlaceholder), plainRows(text, isPlaceholder))}
}

// restore returns the new text with the old lines back at each comment that is at
// least so suspect, and the places of those that were not certain.
func (e elisions) restore(least suspicion) (string, []Gap) {
	e.unpairStrangers()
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
		case strongest(s.new) == certain && !e.addsStub(s): // it stands for nothing but comments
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
	return e.language.Grammar.Constants.Has(ellipsis) && first >= 0 && slices.ContainsFunc(s.new[first:], isEllipsis)
}

// strongest returns the most that the words of the rows' fresh comments suggest.
func strongest(rows []row) suspicion {
	most := innocent
	for _, r := range rows {
		if r.fresh {
			most = max(most, wording(r.comment), possible)
		}
	}
	return most
}

// unpairStrangers finds the placeholders that stand for nothing only because the
// new lines after them were taken for copies of the old. One such line is the fix.
func (e *elisions) unpairStrangers() {
	const surelyCopied = 0.8
	var steps []step
	for i := 0; i < len(e.steps); i++ {
		s, end := e.steps[i], i
		if strongest(s.new) >= likely && !slices.ContainsFunc(s.old, row.isCode) {
			below := func(next step) bool { return next.changesLine() && len(next.is.indent()) > len(s.is.indent()) }
			for e.steps[end].likeness() < surelyCopied || below(e.steps[end]) {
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

// suspicionAt judges the code that vanishes in a step.
func (e elisions) suspicionAt(i int) suspicion {
	s := e.steps[i]
	if !slices.ContainsFunc(s.old, row.isCode) {
		return innocent
	}
	around := append(slices.Clip(s.new), s.is)
	if i > 0 {
		around = append(around, e.steps[i-1].is)
	}
	if slices.ContainsFunc(s.old, isDoc) { // a docstring may be reworded
		around = only(around, func(r row) bool { return !r.doc || wording(r.comment) != innocent })
	}
	if strongest(s.new) == certain {
		return certain
	}
	how, lost := strongest(around), e.lost(s)
	if how == innocent || len(lost) == 0 {
		return innocent
	}
	if how >= likely {
		return likely
	}
	written := only(s.new, func(r row) bool { return r.isCode() && !e.isFiller(r) })
	oneForAnother := len(written) > 0 && len(lost) == 1
	if s.likeness() < closeCopy {
		written = append(written, s.is)
	}
	// A rewrite works on the same things, and its comment stands right above it.
	reused := names(written...)
	switch {
	case standsApart(s.new), e.raises(lost) && !e.raises(written):
		return likely
	case !oneForAnother && shareOf(names(lost...), reused) == 0:
		return likely
	case slices.ContainsFunc(lost, func(r row) bool { return shareOf(names(r), reused) <= 0.5 }):
		return possible
	}
	return innocent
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
		return len(names(r)) == 0 || e.isFiller(r) || e.added[r.code()] || commented[strings.TrimSpace(r.text)]
	})
}

// isFiller reports whether a row is the statement that does nothing.
func (e elisions) isFiller(r row) bool {
	return len(r.words) == 1 && !r.quoted && r.words[0].key == e.language.Pass
}

// standsApart reports whether a blank line follows a fresh comment.
func standsApart(rows []row) bool {
	for i := 1; i < len(rows); i++ {
		if rows[i-1].fresh && !rows[i-1].doc && rows[i].isBlank() {
			return true
		}
	}
	return false
}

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
	at, most := 0, innocent
	for i, r := range s.new {
		if how := strongest(s.new[i : i+1]); how > most && (!r.isCode() || e.isFiller(r)) {
			at, most = i, how
		}
	}
	keep := func(rows []row) []row {
		_, code, _ := divide(only(rows, func(r row) bool { return !e.isFiller(r) && (r.isCode() || wording(r.comment) != certain) }))
		return code
	}
	if most == innocent {
		return slices.Concat(s.old, keep(s.new))
	}
	before, old, after := keep(s.new[:at]), s.old, keep(s.new[at+1:])
	// New code may wrap what it leaves out.
	if code, depth := codeIndexes(old), s.new[at].indent(); before != nil && code != nil && len(depth) > len(before[len(before)-1].indent()) {
		old = moved(old, old[code[0]].indent(), depth)
	}
	return slices.Concat(before, old, after)
}

// moved returns the rows with one indentation for another.
func moved(rows []row, from, to string) []row {
	rows = slices.Clone(rows)
	for i, r := range rows {
		if rest, ok := strings.CutPrefix(r.text, from); ok && !r.quoted && strings.TrimSpace(rest) != "" {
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
