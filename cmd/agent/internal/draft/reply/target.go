package reply

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/linetext"
	"countersign/proposal"
)

// A target is a file that a reply may change.
type target struct {
	draft.File
	shown   []Place
	lines   []string // the lines of NewText
	splices []splice // the reply's changes to NewText
	text    string   // NewText with the reply's changes so far
	// Only an envelope sets these. The text cannot show them, since a created file may be empty.
	isCreated, isDeleted bool

	// These are filled on first use.
	outline *outline
	step    string
	imports set
}

// A splice replaces a range of a file's text.
type splice struct {
	start, end int
	text       string
	from       *piece
}

// parsed returns the file's outline, or nil if its language is not known.
func (t *target) parsed() *outline {
	if t.outline == nil {
		t.outline = newOutline(t.Path, t.NewText)
	}
	return t.outline
}

// indentStep returns what the file adds for one level.
func (t *target) indentStep() string {
	if t.step == "" {
		t.step = linetext.IndentStep(t.lines)
	}
	return t.step
}

// quotesOriginal reports whether code is what the file had before the draft changed it.
// Such a block must not take a fix back.
func (t *target) quotesOriginal(code string) bool {
	if t.OldText == t.NewText || hasCopy(t.lines, code) {
		return false
	}
	return hasCopy(strings.Split(t.OldText, "\n"), code)
}

// exists reports whether the file is on disk, or the draft has given it text.
func (t *target) exists() bool {
	return t.NewText != "" || t.Action == proposal.ActionEdit
}

// open returns the target at a path, or nil if there is no such file to change.
func (m *merger) open(name string) *target {
	if t := m.openAny(name); t != nil && t.exists() {
		return m.include(t)
	}
	return nil
}

// openAny is open for a file that may not exist yet. It does not add the file to the targets.
func (m *merger) openAny(name string) *target {
	if i := slices.IndexFunc(m.targets, func(t *target) bool { return t.Path == name }); i >= 0 {
		return m.targets[i]
	}
	f, err := m.base.Open(m.Workspace, name)
	if err != nil {
		return nil
	}
	if f.Action == proposal.ActionDelete || !m.Editable(f.Path) {
		return nil
	}
	return &target{File: f, lines: strings.Split(f.NewText, "\n"), text: f.NewText}
}

// include adds a file to the targets, and returns the one target for its path.
func (m *merger) include(t *target) *target {
	if i := slices.IndexFunc(m.targets, func(other *target) bool { return other.Path == t.Path }); i >= 0 {
		return m.targets[i]
	}
	m.targets = append(m.targets, t)
	return t
}

var fileName = regexp.MustCompile(`[\w@][\w@./-]*\.[A-Za-z][\w+]*`)

// namedBy returns the file that a block's first line, its label or the prose before it names.
func (m *merger) namedBy(block Block) *target {
	const lastWords = 400 // bytes
	first, _, _ := strings.Cut(block.Code, "\n")
	if !(spec.Phrases{"# ", "//", "/*", "--- ", "diff "}).Start(strings.TrimSpace(first)) {
		first = ""
	}
	const leadIndex = 2
	for i, text := range []string{first, block.Label, block.Lead} {
		found := fileName.FindAllString(text[max(len(text)-lastWords, 0):], -1)
		for _, name := range slices.Backward(found) {
			if t := m.find(name); t != nil {
				return t
			}
		}
		// Only a name right at the block is enough to make a file.
		if i == leadIndex || len(found) == 0 {
			continue
		}
		if lang.Of(found[0]) != nil || block.Search != nil {
			if t := m.openAny(m.besideKnown(found[0])); t != nil {
				return m.include(t)
			}
		}
	}
	return nil
}

// find returns the existing file that a name stands for, if it may be changed.
func (m *merger) find(name string) *target {
	if t := m.open(name); t != nil {
		return t
	}
	for _, t := range m.targets {
		isNamed := strings.HasSuffix("/"+t.Path, "/"+name) || name == "a/"+t.Path
		if t.NewText != "" && isNamed {
			return t
		}
	}
	return m.open(m.besideKnown(name))
}

// besideKnown puts a name that has no folder in the folder of the likeliest file.
func (m *merger) besideKnown(name string) string {
	if len(m.targets) == 0 || strings.Contains(name, "/") {
		return name
	}
	return path.Join(path.Dir(m.targets[0].Path), name)
}

// applySplices sets the target's text. Of two splices that overlap, the later block's is kept.
func (m *merger) applySplices(t *target) {
	slices.SortStableFunc(t.splices, func(a, b splice) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })
	var kept []splice
	for _, s := range t.splices {
		n := len(kept) - 1
		if n < 0 || kept[n].end <= s.start {
			kept = append(kept, s)
			continue
		}
		if kept[n].from.number <= s.from.number && s.start < s.end {
			kept[n], s = s, kept[n]
		}
		if !strings.Contains(kept[n].text, strings.TrimSpace(s.text)) {
			m.leaveOut(s.from, s.text, "since other code in the reply takes the same place")
		}
	}
	var text strings.Builder
	done := 0
	for _, s := range kept {
		text.WriteString(t.NewText[done:s.start] + s.text)
		done = s.end
	}
	t.text = text.String() + t.NewText[done:]
}
