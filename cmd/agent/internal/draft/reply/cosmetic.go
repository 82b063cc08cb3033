package reply

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/draft/linetext"
)

// A styleKeeper writes a new text with the old one's spacing, comments and quotes.
type styleKeeper struct {
	directives spec.Phrases
	out        strings.Builder
	// unsettled says that the row before was changed or moved, so that this one may
	// have a reason to move too.
	unsettled bool
	// doubtful says that the old version of a directive or a docstring was kept, which may matter.
	doubtful bool
}

// withoutCosmeticChanges returns text with its changes to spacing, comments and quotes taken
// back. It reports whether any of those might change what the code does after all.
func withoutCosmeticChanges(path, old, text string) (_ string, doubtful bool) {
	language := lang.Of(path)
	if language == nil || len(text) > maxParsed {
		return text, false
	}
	t := styleKeeper{directives: language.Directives}
	rows := codeRows(path, text)
	for steps := align(codeRows(path, old), rows); len(steps) > 0; {
		n := 1 + slices.IndexFunc(steps, func(s step) bool { return !s.changesLine() })
		t.stretch(steps[:n])
		steps = steps[n:]
	}
	// In a file that does not parse, old and new rows may not fit together.
	if tidy := t.out.String(); significantCode(codeRows(path, tidy)) == significantCode(rows) {
		return linetext.EndedAs(old, tidy), t.doubtful
	}
	return text, false
}

// stretch writes some steps that end with an unchanged line.
func (t *styleKeeper) stretch(steps []step) {
	last := steps[len(steps)-1]
	if len(steps) > 1 || last.changesGap() {
		all := joined(steps)
		old, now := append(all.old, all.was), append(all.new, all.is)
		if significantCode(old) == significantCode(now) && !t.addsDirective(now...) {
			t.out.WriteString(textOf(old)) // Only the line breaks differ.
			return
		}
	}
	for _, s := range steps {
		t.step(s)
	}
}

// significantCode returns the code of the rows, with only the line breaks that have a meaning.
func significantCode(rows []row) string {
	var text strings.Builder
	for _, r := range rows {
		breakMatters := r.opens || r.quoted
		if r.isCode() && breakMatters {
			text.WriteString("\n" + strings.Repeat(" ", r.level.indent))
		}
		text.WriteString(r.code())
	}
	return text.String()
}

func (t *styleKeeper) step(s step) {
	indent := s.was.indent()
	changesNesting := s.was.level != s.is.level || s.was.quoted != s.is.quoted
	followsChange := t.unsettled || s.changesGap()
	if changesNesting || followsChange {
		indent = s.is.indent()
	}
	switch {
	case s.changesGap():
		t.out.WriteString(textOf(t.aroundNewCode(s)))
	case t.addsDirective(s.new...), s.changesLine() && rewords(s.old, s.new):
		t.out.WriteString(textOf(s.new))
	case indent != s.was.indent():
		t.out.WriteString(textOf(reindented(t.keep(s.old, s.new), s.was.indent(), indent)))
	default:
		t.out.WriteString(textOf(t.keep(s.old, s.new)))
	}
	if s.is.isCode() {
		t.out.WriteString(indent + t.line(s))
	}
	t.unsettled = s.changesLine() || indent != s.was.indent()
}

func (t *styleKeeper) addsDirective(rows ...row) bool {
	return slices.ContainsFunc(rows, func(r row) bool { return r.hasNewComment && t.isDirective(r) })
}

// isDirective reports whether a row has a comment that a tool obeys, such as "# noqa".
func (t *styleKeeper) isDirective(r row) bool {
	return !r.doc && t.directives.In(r.comment)
}

// keep returns the old rows in place of the new, and notes if that undoes a change to a
// directive or a docstring.
func (t *styleKeeper) keep(old, now []row) []row {
	dropsDirective := slices.ContainsFunc(old, t.isDirective) && comments(old) != comments(now)
	changesDoc := slices.ContainsFunc(now, isDoc) && comments(rowsWhere(now, isDoc)) != comments(rowsWhere(old, isDoc))
	if dropsDirective || changesDoc {
		t.doubtful = true
	}
	return old
}

func isDoc(r row) bool    { return r.doc }
func isRemark(r row) bool { return !r.doc }

func rowsWhere(rows []row, keep func(row) bool) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !keep(r) })
}

func comments(rows []row) string {
	var text strings.Builder
	for _, r := range rows {
		if r.comment != "" {
			text.WriteString(r.comment + "\n")
		}
	}
	return text.String()
}

// rewords reports whether now has another version of old's comment. On code that
// changes, the old version may no longer be true.
func rewords(old, now []row) bool {
	was, is := comments(old), comments(now)
	if was == is || slices.ContainsFunc(old, isDoc) {
		return false
	}
	return bagOf(was).likeness(bagOf(is)) >= sameLine
}

// aroundNewCode returns the new rows of a step that adds or removes code. It puts back the
// old comments above and below that code, if the reply dropped them.
func (t *styleKeeper) aroundNewCode(s step) []row {
	oldLead, oldCode, oldTrail := cutCode(rowsWhere(s.old, isRemark))
	lead, code, trail := cutCode(t.withOldDocstring(s))
	written := set{}
	for _, r := range s.new {
		written[r.comment] = true
	}
	dropped := func(old []row) bool {
		return slices.ContainsFunc(old, func(r row) bool { return r.comment != "" && !written[r.comment] })
	}
	replacesCode := oldCode != nil && code != nil
	losesLead := dropped(oldLead) && comments(rowsWhere(lead, isRemark)) == ""
	if replacesCode && losesLead {
		lead = slices.Concat(rowsWhere(lead, isDoc), reindented(oldLead, oldCode[0].indent(), code[0].indent()))
	}
	losesTrail := dropped(oldTrail) && !rewords(oldTrail, s.new)
	if losesTrail && !t.addsDirective(trail...) {
		// Where code is only removed, a new comment must stay for Gaps to find.
		marksGap := func(r row) bool { return r.hasNewComment && code == nil }
		stays := rowsWhere(trail, func(r row) bool { return r.doc || marksGap(r) })
		trail = slices.Concat(stays, reindented(oldTrail, s.was.indent(), s.is.indent()))
	}
	return slices.Concat(lead, code, trail)
}

// withOldDocstring returns the new rows of a step, with the docstring of the old.
func (t *styleKeeper) withOldDocstring(s step) []row {
	before, doc, _ := cutDoc(s.old)
	head, own, tail := cutDoc(s.new)
	starts := func(r row) bool { return r.isCode() && r.opens }
	wentWithFunction := own == nil && slices.ContainsFunc(before, starts)
	if doc == nil || wentWithFunction {
		return s.new
	}
	if own != nil {
		if own[0].indent() != doc[0].indent() {
			return s.new
		}
		return slices.Concat(head, t.keep(doc, own), tail)
	}
	// The docstring goes after what remains of the signature.
	at := 0
	for i, r := range s.new {
		if starts(r) {
			break
		}
		if r.isCode() {
			at = i + 1
		}
	}
	return slices.Concat(s.new[:at], doc, s.new[at:])
}

// cutCode returns the rows before the first line of code, those up to the last, and the rest.
func cutCode(rows []row) (lead, code, trail []row) {
	at := codeIndexes(rows)
	if at == nil {
		return nil, nil, rows
	}
	first, end := at[0], at[len(at)-1]+1
	return rows[:first], rows[first:end], rows[end:]
}

// cutDoc cuts rows round their first docstring.
func cutDoc(rows []row) (before, doc, after []row) {
	first := slices.IndexFunc(rows, isDoc)
	if first < 0 {
		return rows, nil, nil
	}
	end := first
	for end < len(rows) && rows[end].doc {
		end++
	}
	return rows[:first], rows[first:end], rows[end:]
}

// line returns the step's line, without its indentation.
func (t *styleKeeper) line(s step) string {
	old, now := []row{s.was}, []row{s.is}
	switch {
	case t.addsDirective(s.is), s.was.quoted != s.is.quoted, s.changesLine() && rewords(old, now):
		return s.is.text[len(s.is.indent()):]
	case !s.changesLine():
		return t.keep(old, now)[0].text[len(s.was.indent()):]
	case s.was.comment == "" && s.is.comment == "":
		return inOldSpelling(s.was, s.is) + "\n"
	case !hasTrailingComment(s.was) || !hasTrailingComment(s.is):
		return s.is.text[len(s.is.indent()):]
	}
	return inOldSpelling(s.was, s.is) + afterCode(t.keep(old, now)[0])
}

func afterCode(r row) string { return r.text[r.words[len(r.words)-1].end:] }

// hasTrailingComment reports whether all of a row's comment follows its code, and could follow other code.
func hasTrailingComment(r row) bool {
	if r.quoted {
		return false
	}
	codeEnd := r.words[len(r.words)-1].end
	return strings.TrimSpace(afterCode(r)) == r.comment && codeEnd < len(r.text)-len(r.comment)
}

// inOldSpelling returns the code of the new row, with the old row's spacing and quotes wherever
// their words agree.
func inOldSpelling(was, is row) string {
	a, b := was.words, is.words
	head, tail := 0, 0
	for head < min(len(a), len(b)) && a[head].key == b[head].key {
		head++
	}
	for tail < min(len(a), len(b))-head && a[len(a)-1-tail].key == b[len(b)-1-tail].key {
		tail++
	}
	spellings := map[string]string{}
	for _, w := range a {
		spellings[w.key] = was.spelling(w)
	}
	var code strings.Builder
	at := b[0].start
	if head > 0 {
		code.WriteString(was.text[a[0].start:a[head-1].end])
		at = b[head-1].end
	}
	for _, w := range b[head : len(b)-tail] {
		spelling, known := spellings[w.key]
		if !known {
			spelling = is.spelling(w)
		}
		code.WriteString(is.text[at:w.start] + spelling)
		at = w.end
	}
	if tail > 0 {
		code.WriteString(is.text[at:b[len(b)-tail].start] + was.text[a[len(a)-tail].start:a[len(a)-1].end])
	}
	return code.String()
}
