package reply

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
)

// A donor is a piece with leftovers, and where they would go.
type donor struct {
	*piece
	target *target
	anchor rewrite // that helpers go beside; it may be the zero rewrite
	// examples are the names that the piece's statements which only act mention.
	examples set
	wanted   *bool // whether the reply needs its new file, once that is known
}

// addDefinitions brings along the leftovers that the placed code needs, and those
// that they need in turn. So an example or an echoed test stays out.
func (m *merger) addDefinitions(ctx context.Context) error {
	var all []*leftover
	byName := map[string][]*leftover{}
	for _, p := range m.pieces {
		for _, l := range m.leftovers(p) {
			all = append(all, l)
			for _, name := range declares(l.statement) {
				byName[name] = append(byName[name], l)
			}
		}
	}
	alone := !m.changes()
	var queue []string
	take := func(l *leftover) {
		l.taken = true
		for _, n := range append(attributes(l.statement), l.statement) {
			queue = slices.AppendSeq(queue, maps.Keys(l.outline.freeNames(n)))
		}
	}
	for _, l := range all {
		if l.changesDeclaration() || alone && l.isMissing() || l.target.NewText == "" && m.needsFile(l.donor) && !l.isExample() {
			take(l)
		}
	}
	for queue = slices.AppendSeq(queue, maps.Keys(m.needed)); len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		for _, l := range byName[name] {
			if !l.taken && l.isNew(name, alone) {
				take(l)
			}
		}
		m.needed[name], byName[name] = true, nil
	}
	for _, l := range all {
		l.placed = l.placed || l.taken
	}
	for _, l := range all {
		if err := ctx.Err(); err != nil {
			return err
		}
		m.settle(l, alone)
	}
	return nil
}

func (m *merger) settle(l *leftover, alone bool) {
	file := l.target.parsed()
	switch {
	case l.outline.language.IsImport(l.statement) || isPreamble(l.outline.File, l.statement):
		m.addImports(l, alone)
	case l.taken:
		l.target.splices = append(l.target.splices, l.splice())
	case l.placed && !l.isEcho(file):
		m.leaveOut(l.piece, l.statement.Text(), "which the fix does not need")
	}
}

// leftovers returns those of a piece, with its outline set for the file that they would go to.
func (m *merger) leftovers(p *piece) []*leftover {
	d := &donor{piece: p, target: p.named, examples: set{}}
	if p.isEdit || p.placed && p.rewrites == nil || transcriptTags.Has(p.Tag) {
		return nil
	}
	if p.rewrites != nil {
		d.anchor = p.firstChange()
		d.target = d.anchor.target
	} else {
		if d.target = cmp.Or(d.target, m.likeliestUser(p)); d.target == nil || lang.Of(d.target.Path) == nil {
			return nil
		}
		p.outline = parseBlock(d.target.Path, p.Code)
		for _, other := range m.pieces {
			if other.rewrites != nil && other.firstChange().target == d.target {
				d.anchor = other.firstChange()
			}
		}
	}
	holders := map[*syntax.Node]bool{}
	for _, r := range p.rewrites {
		for n := r.fn.Node; n != nil; n = n.Parent {
			holders[n] = true
		}
	}
	enter := func(class *syntax.Node) bool {
		_, known := d.target.parsed().last[class.Kid(syntax.Key).Word()]
		return holders[class] || known && class.Kid(syntax.Key) != nil && len(class.Kid(syntax.Body).Kids) > 0
	}
	var all []*leftover
	for _, statement := range p.outline.statements(p.outline.Root, enter) {
		l := &leftover{donor: d, statement: statement}
		entered := statement.Is(syntax.Class) && statement.Kid(syntax.Body) != nil && enter(statement)
		if holders[statement] || entered || statement.Is(syntax.Attribute) || statement.Size() == 0 {
			continue
		}
		all = append(all, l)
		if l.isExample() || l.callsFix() {
			maps.Copy(d.examples, p.outline.freeNames(statement))
		}
	}
	return all
}

// firstChange returns the first of a piece's functions that changes anything, or else its first.
func (p *piece) firstChange() rewrite { return p.rewrites[p.changing] }

// likeliestUser returns the file that a piece which names none would add to.
func (m *merger) likeliestUser(p *piece) *target {
	files := m.candidates(p)
	if i := slices.IndexFunc(files, func(t *target) bool { return len(t.splices) > 0 }); i >= 0 {
		return files[i]
	}
	return cmp.Or(files...)
}

// needsFile reports whether the placed code uses anything of a file that does not exist yet.
func (m *merger) needsFile(d *donor) bool {
	if d.wanted == nil {
		d.wanted = new(!m.changes() && strings.Contains(d.Label, d.target.Path))
		for key := range d.outline.declared {
			*d.wanted = *d.wanted || m.needed[key.name]
		}
	}
	return *d.wanted
}
