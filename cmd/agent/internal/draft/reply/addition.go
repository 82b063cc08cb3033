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

// An origin is the piece that some leftovers come from, with the file that they would go to.
type origin struct {
	*piece
	target *target
	anchor rewrite // the rewrite that helpers go beside, if there is one
	// examples holds the names that the piece's examples of use mention.
	examples set
	wanted   *bool // whether the reply needs its new file, once that is known
}

// addDefinitions adds the leftovers that the placed code needs, and those that they need in
// turn. That leaves out an example of use, and a test that the reply only repeats.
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
	isOnlyChange := !m.changes() // If no other code changes anything, the leftovers must be the fix.
	var queue []string
	take := func(l *leftover) {
		l.taken = true
		for _, n := range append(attributes(l.statement), l.statement) {
			queue = slices.AppendSeq(queue, maps.Keys(l.outline.freeNames(n)))
		}
	}
	for _, l := range all {
		if m.isWantedOutright(l, isOnlyChange) {
			take(l)
		}
	}
	for queue = slices.AppendSeq(queue, maps.Keys(m.needed)); len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		for _, l := range byName[name] {
			if !l.taken && l.isNew(name, isOnlyChange) {
				take(l)
			}
		}
		m.needed[name] = true
		byName[name] = nil
	}
	for _, l := range all {
		l.placed = l.placed || l.taken
	}
	for _, l := range all {
		if err := ctx.Err(); err != nil {
			return err
		}
		m.settle(l, isOnlyChange)
	}
	return nil
}

// isWantedOutright reports whether a leftover is taken even if no placed code names it.
func (m *merger) isWantedOutright(l *leftover, isOnlyChange bool) bool {
	if l.changesDeclaration() {
		return true
	}
	if isOnlyChange && l.isMissing() {
		return true
	}
	fillsNeededFile := l.target.NewText == "" && m.needsFile(l.origin)
	return fillsNeededFile && !l.isExample()
}

// settle puts a leftover in its file, or reports that it is left out.
func (m *merger) settle(l *leftover, isOnlyChange bool) {
	file := l.target.parsed()
	switch {
	case l.isHeader():
		m.addImports(l, isOnlyChange)
	case l.taken:
		l.target.splices = append(l.target.splices, l.splice())
	case l.placed && !l.isRedundant(file):
		m.leaveOut(l.piece, l.statement.Text(), "which the fix does not need")
	}
}

// originOf finds the file that a piece's leftovers would go to, or returns nil. If the piece
// has no outline yet, it is parsed in that file's language.
func (m *merger) originOf(p *piece) *origin {
	o := &origin{piece: p, examples: set{}}
	if p.rewrites != nil {
		o.anchor = p.firstChange()
		o.target = o.anchor.target
		return o
	}
	o.target = cmp.Or(p.named, m.likeliestUser(p))
	if o.target == nil || lang.Of(o.target.Path) == nil {
		return nil
	}
	p.outline = parseBlock(o.target.Path, p.Code)
	for _, other := range m.pieces {
		if other.rewrites != nil && other.firstChange().target == o.target {
			o.anchor = other.firstChange()
		}
	}
	return o
}

// leftovers returns the statements of a piece that rewrite no function.
func (m *merger) leftovers(p *piece) []*leftover {
	placedAsFragment := p.placed && p.rewrites == nil
	isUsedUp := p.isEdit || placedAsFragment
	if isUsedUp || transcriptTags.Has(p.Tag) {
		return nil
	}
	o := m.originOf(p)
	if o == nil {
		return nil
	}
	holders := map[*syntax.Node]bool{}
	for _, r := range p.rewrites {
		for n := r.fn.Node; n != nil; n = n.Parent {
			holders[n] = true
		}
	}
	// The members of a class are single leftovers if it holds a rewrite, or the file has that class.
	enter := func(class *syntax.Node) bool {
		name, body := class.Kid(syntax.Key), class.Kid(syntax.Body)
		if !class.Is(syntax.Class) || body == nil {
			return false
		}
		if holders[class] {
			return true
		}
		_, known := o.target.parsed().last[name.Word()]
		hasNameAndMembers := name != nil && len(body.Kids) > 0
		return known && hasNameAndMembers
	}
	var all []*leftover
	for _, statement := range p.outline.statements(p.outline.Root, enter) {
		isContainer := holders[statement] || enter(statement)
		declaresNothing := statement.Is(syntax.Attribute) || statement.Size() == 0
		if isContainer || declaresNothing {
			continue
		}
		l := &leftover{origin: o, statement: statement}
		all = append(all, l)
		if l.isExample() || l.callsFix() {
			maps.Copy(o.examples, p.outline.freeNames(statement))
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
func (m *merger) needsFile(o *origin) bool {
	if o.wanted == nil {
		o.wanted = new(!m.changes() && strings.Contains(o.Label, o.target.Path))
		for key := range o.outline.declared {
			*o.wanted = *o.wanted || m.needed[key.name]
		}
	}
	return *o.wanted
}
