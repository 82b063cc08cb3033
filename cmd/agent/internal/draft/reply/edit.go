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
	return marked("+") && (marked("-") || marked("@@"))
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

// readsAsDiff is isDiff, but for the lines inside a string of the block's language.
func readsAsDiff(block Block) bool {
	language := languageOf(block.Tag)
	if language == nil || !isDiff(block.Code) {
		return isDiff(block.Code)
	}
	extension, _, _ := strings.Cut(string(language.Extensions), " ")
	return isDiff(linetext.Join(outside(linetext.Split(block.Code), quotedLines(extension, block.Code))))
}

// noteEdit notes the names that an edit needs, before it is applied.
func (m *merger) noteEdit(_ context.Context, p *piece) error {
	if p.isEdit {
		m.need(p.Code)
	}
	return nil
}

// applyEdit applies a diff or a SEARCH/REPLACE block to the texts so far. One that
// fits nowhere fails the reply: half a patch is worse than none.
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
	if m.hunks += more; m.hunks > maxHunks {
		return advice.With(fmt.Errorf("the reply has over %d hunks", maxHunks), "change less at once")
	}
	return nil
}

func (m *merger) applyHunks(ctx context.Context, p *piece) error {
	all := hunks(p)
	if err := m.countHunks(len(all)); err != nil {
		return err
	}
	for _, h := range all {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := m.applyHunk(p, h); err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) applyHunk(p *piece, h edit) error {
	named := p.named
	if h.path != "" {
		named = cmp.Or(m.find(h.path), m.find(strings.TrimPrefix(h.path, "b/")))
		if named == nil && h.old == "" {
			if named = m.openAny(strings.TrimPrefix(h.path, "b/")); named != nil {
				m.include(named)
			}
		}
	}
	if strings.TrimSpace(h.old) == "" {
		if named == nil || named.text != "" && p.Search == nil {
			return advice.With(errors.New("it does not say where its lines go"), "give some lines that are there already")
		}
		if named.text != "" {
			named.text = linetext.Terminated(named.text) + "\n"
		}
		named.text += h.written
		return nil
	}
	var first error
	for _, t := range m.candidates(&piece{named: named}) {
		text, err := t.replace(h, p.Search != nil)
		if err == nil {
			t.text = text
			return nil
		}
		if !isAbsent(err) {
			return t.misfit(h.old, err)
		}
		if first == nil {
			first = t.misfit(h.old, err)
		}
	}
	return cmp.Or(first, ErrNoPlace)
}

// misfit tells a model what to do about old lines that have no place, or several.
func (t *target) misfit(old string, err error) error {
	next := "add a neighbouring line"
	if isAbsent(err) {
		next = suggest(t.text, old)
	}
	return advice.With(fmt.Errorf("%s: %w", t.Path, err), "%s", next)
}

// replace returns the text with a hunk applied. If that fits several places, the
// first shown one decides.
func (t *target) replace(h edit, inLine bool) (string, error) {
	in := func(text string) (string, error) {
		if h.old == h.new && quotes(strings.Split(text, "\n"), h.old) {
			return text, nil
		}
		result, err := hunk.ReplaceLoose(text, h.old, h.new)
		if isAbsent(err) && inLine {
			return replaceExact(t.Path, text, strings.TrimSpace(h.old), strings.TrimSpace(h.new))
		}
		return result, err
	}
	result, err := in(t.text)
	for _, place := range t.shown {
		if err == nil || isAbsent(err) || place.EndLine > len(t.lines) {
			break
		}
		shown := strings.Join(t.lines[place.Line-1:place.EndLine], "\n")
		if part, partErr := in(shown); partErr == nil {
			return replaceExact(t.Path, t.text, shown, part)
		}
	}
	return result, err
}

// A hunk replaces old by new. Written is new, to the letter.
type edit struct{ path, old, new, written string }

func hunks(p *piece) []edit {
	if p.Search != nil {
		return []edit{{old: *p.Search, new: p.Code, written: p.Code}}
	}
	var all []edit
	var path string
	var old, now, written strings.Builder
	end := func() {
		if old.String() != now.String() {
			all = append(all, edit{path, old.String(), now.String(), written.String()})
		}
		old.Reset()
		now.Reset()
		written.Reset()
	}
	for line := range strings.Lines(p.Code) {
		switch {
		case strings.HasPrefix(line, "+++ "):
			end()
			path, _, _ = strings.Cut(strings.TrimSpace(line[len("+++ "):]), "\t")
		case spec.Phrases{"--- ", "diff ", "index ", "new file mode", `\ No newline`}.Start(line):
		case strings.HasPrefix(line, "@@"):
			end()
		// The sign becomes a space, since models leave out that of a context line
		// as often as not, and indentation is fitted anyway.
		case line[0] == '-':
			old.WriteString(" " + line[1:])
		case line[0] == '+':
			now.WriteString(" " + line[1:])
			written.WriteString(line[1:])
		default:
			old.WriteString(line)
			now.WriteString(line)
		}
	}
	end()
	return all
}
