package reply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/hunk"
	"countersign/cmd/agent/internal/draft/linetext"
	"countersign/cmd/agent/internal/draft/refit"
)

// maxHunks bounds the work on one reply, since each is looked for in whole files.
const maxHunks = 200

// isDiff reports whether code is a diff, which models write unasked.
func isDiff(code string) bool {
	lines := linetext.Split(code)
	marked := func(sign string) bool {
		return slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, sign) })
	}
	if !marked("+") {
		return false
	}
	return marked("-") || marked("@@")
}

// unindentedDiff takes the indent off a diff that was written as Markdown's indented
// code. Any other code stays as it is.
func unindentedDiff(code string) string {
	first, _, _ := strings.Cut(strings.TrimLeft(code, "\n"), "\n")
	margin := linetext.Indent(first)
	if !(spec.Phrases{"--- ", refit.GitHeaderStart, "@@ -", "@@\n"}).Start(first[len(margin):] + "\n") {
		return code
	}
	var out strings.Builder
	for line := range strings.Lines(code) {
		out.WriteString(strings.TrimPrefix(line, margin))
	}
	if !isDiff(out.String()) {
		return code
	}
	return out.String()
}

// readsAsDiff is isDiff for a block. It ignores lines that are inside a string, if the
// block's language is known.
func readsAsDiff(block Block) bool {
	language := languageOf(block.Tag)
	if language == nil || !isDiff(block.Code) {
		return isDiff(block.Code)
	}
	extension, _, _ := strings.Cut(string(language.Extensions), " ")
	return isDiff(linetext.Join(unquotedLines(linetext.Split(block.Code), quotedLines(extension, block.Code))))
}

// noteEdit notes the names that an edit needs, before it is applied.
func (m *merger) noteEdit(_ context.Context, p *piece) error {
	if p.isEdit {
		m.need(p.Code)
	}
	return nil
}

// applyEdit applies a diff, an envelope or a SEARCH/REPLACE block to the texts so far. One
// that fits nowhere fails the whole reply, since half a patch is worse than none.
func (m *merger) applyEdit(ctx context.Context, p *piece) error {
	if !p.isEdit {
		return nil
	}
	apply := m.applyHunks
	if p.isEnvelope() {
		apply = m.applyEnvelope
	}
	if err := apply(ctx, p); err != nil {
		return fmt.Errorf("block %d: %w", p.number, err)
	}
	p.placed = true
	return nil
}

func (m *merger) countHunks(more int) error {
	m.hunks += more
	if m.hunks > maxHunks {
		return advice.With(fmt.Errorf("the reply has over %d hunks", maxHunks), "change less at once")
	}
	return nil
}

// applyHunks applies a diff or a SEARCH/REPLACE block, one hunk after the other.
func (m *merger) applyHunks(ctx context.Context, p *piece) error {
	edits := editsOf(p.Block)
	if err := m.countHunks(len(edits)); err != nil {
		return err
	}
	for _, e := range edits {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := m.applyHunk(ctx, p, e); err != nil {
			return err
		}
	}
	return nil
}

// applyHunk changes the first file that has the edit's old lines.
func (m *merger) applyHunk(ctx context.Context, p *piece, e edit) error {
	named := p.named
	if e.path != "" {
		named = m.namedByHeader(e)
	}
	isSearch := p.Search != nil
	old := e.hunk.OldText()
	if linetext.IsBlank(old) {
		return appendLines(named, e.added, isSearch)
	}
	var firstMisfit error
	for _, t := range m.candidates(&piece{named: named}) {
		text, err := t.replace(ctx, e.hunk, isSearch)
		if err == nil {
			t.text = text
			return nil
		}
		if !isAbsent(err) {
			return t.misfit(old, err)
		}
		if firstMisfit == nil {
			firstMisfit = t.misfit(old, err)
		}
	}
	return cmp.Or(firstMisfit, ErrNoPlace)
}

// namedByHeader returns the file that a diff's header names, or nil. Only an edit with
// no old lines may name a file that does not exist yet.
func (m *merger) namedByHeader(e edit) *target {
	path := strings.TrimPrefix(e.path, "b/")
	named := cmp.Or(m.find(e.path), m.find(path))
	if named != nil || e.hunk.OldText() != "" {
		return named
	}
	created := m.openAny(path)
	if created != nil {
		m.include(created)
	}
	return created
}

// appendLines applies an edit that quotes no line of its file. An empty SEARCH means the
// end of the file. Such a hunk of a diff can only fill an empty file.
func appendLines(t *target, lines string, isSearch bool) error {
	switch {
	case t == nil, t.text != "" && !isSearch:
		return advice.With(errors.New("it does not say where its lines go"), "give some lines that are there already")
	case t.text == "":
		t.text = lines
	default:
		t.text = linetext.Terminated(t.text) + "\n" + lines
	}
	return nil
}

// misfit tells a model what to do about old lines that have no place, or several.
func (t *target) misfit(old string, err error) error {
	next := "add a neighbouring line"
	if isAbsent(err) {
		next = suggest(t.text, old)
	}
	return advice.With(fmt.Errorf("%s: %w", t.Path, err), "%s", next)
}

// replace returns the target's text with a hunk applied. If the hunk fits several places,
// the first one that the model was shown is taken.
func (t *target) replace(ctx context.Context, h hunk.Hunk, mayBePartOfLine bool) (string, error) {
	old, replacement := h.OldText(), h.NewText()
	applyTo := func(text string) (string, error) {
		if old == replacement && hasCopy(strings.Split(text, "\n"), old) {
			return text, nil
		}
		result, err := applyOne(ctx, text, h, anyIndent)
		if isAbsent(err) && mayBePartOfLine {
			return replaceExact(ctx, t.Path, text, strings.TrimSpace(old), strings.TrimSpace(replacement))
		}
		return result, err
	}
	result, err := applyTo(t.text)
	if err == nil || isAbsent(err) {
		return result, err
	}
	for _, place := range t.shown {
		if place.EndLine > len(t.lines) {
			break
		}
		shown := strings.Join(t.lines[place.Line-1:place.EndLine], "\n")
		if changed, shownErr := applyTo(shown); shownErr == nil {
			return replaceExact(ctx, t.Path, t.text, shown, changed)
		}
	}
	return "", err
}

// An edit is a hunk that a model wrote.
type edit struct {
	hunk  hunk.Hunk
	path  string // as the diff's header spells it, if there is one
	added string // the added lines exactly as written, for a file that has no lines to match
}

// editsOf reads a diff or a SEARCH/REPLACE block. Unlike refit.ReadDiff it needs no header
// and no counts, which a model seldom gets right.
func editsOf(block Block) []edit {
	if block.Search != nil {
		return []edit{{hunk: hunk.Replacing(*block.Search, block.Code), added: block.Code}}
	}
	var edits []edit
	var path string
	var current hunk.Hunk
	var added strings.Builder
	endHunk := func() {
		if current.OldText() != current.NewText() {
			edits = append(edits, edit{hunk: current, path: path, added: added.String()})
		}
		current = hunk.Hunk{}
		added.Reset()
	}
	for line := range strings.Lines(block.Code) {
		switch {
		case strings.HasPrefix(line, "+++ "):
			endHunk()
			path, _, _ = strings.Cut(strings.TrimSpace(line[len("+++ "):]), "\t")
		case spec.Phrases{"--- ", "diff ", "index ", "new file mode", `\ No newline`}.Start(line):
		case strings.HasPrefix(line, "@@"):
			endHunk()
		// Models often leave out the space before a line of context, so it is not taken off.
		// A sign becomes a space to keep the lines aligned. The indent is fitted later.
		case line[0] == '-':
			current.Remove(" " + line[1:])
		case line[0] == '+':
			current.Add(" " + line[1:])
			added.WriteString(line[1:])
		default:
			current.Keep(line)
		}
	}
	endHunk()
	return edits
}
