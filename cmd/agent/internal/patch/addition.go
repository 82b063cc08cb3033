package patch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/lang"
	"countersign/cmd/agent/internal/syntax"
)

// A leftover is a statement of a block that rewrites no function: a helper, a
// constant, a type, an import, or a line of an example.
type leftover struct {
	*donor
	statement *syntax.Node
	taken     bool
}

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

// isExample reports whether a statement only acts, or is a program's entry.
func (l *leftover) isExample() bool {
	names := declares(l.statement)
	return (len(names) == 0 || names[0] == "main") && !l.outline.language.IsImport(l.statement) && !isPreamble(l.outline.File, l.statement)
}

// followsFix reports whether it stands where an example would. An export does too, but is none.
func (l *leftover) followsFix() bool {
	return l.rewrites != nil && l.statement.Lo > l.rewrites[0].fn.Node.Lo && !isProperty(l.statement)
}

func (l *leftover) callsFix() bool {
	return l.followsFix() && l.outline.freeNames(l.statement)[l.firstChange().fn.Name]
}

// old returns the file's statement that declares the same, or nil.
func (l *leftover) old() *syntax.Node {
	file, names := l.target.parsed(), declares(l.statement)
	if len(names) == 0 {
		return nil
	}
	old := file.declared[member{className(l.statement), names[0]}]
	if old == nil && className(l.statement) == "" && l.anchor.target != nil && l.outline.language.ImplicitSelf {
		old = file.declared[member{l.anchor.old.Owner, names[0]}]
	}
	if old == nil || old.Kind != l.statement.Kind || old.Kid(syntax.Effect).Kid(syntax.Target).Text() != l.statement.Kid(syntax.Effect).Kid(syntax.Target).Text() {
		return nil
	}
	return old
}

// isEcho reports whether leaving a statement out loses nothing.
func (l *leftover) isEcho(file *outline) bool {
	text := l.statement.Text()
	if l.statement.IsBareString() || wording(text) == certain {
		return true
	}
	if l.statement.Is(syntax.Function) {
		return file.funcs[l.statement.Kid(syntax.Key).Word()] != nil && isStub(l.outline, syntax.Func{Node: l.statement})
	}
	if old := l.old(); old != nil {
		return file.tokens(old.Span) == l.outline.tokens(l.statement.Span)
	}
	return file.written[l.outline.tokens(l.statement.Span)]
}

// changesDeclaration reports whether it is a new version of a constant or a type
// in the file, and neither an example's data nor a guess at what was not shown.
func (l *leftover) changesDeclaration() bool {
	old, file := l.old(), l.target.parsed()
	if old == nil || l.statement.Is(syntax.Function) || l.outline.language.IsImport(l.statement) || l.isEcho(file) || len(declares(old)) != len(declares(l.statement)) {
		return false
	}
	if l.rewrites == nil && l.named == nil {
		return false
	}
	if l.followsFix() && (l.callsFix() || l.examples[declares(old)[0]]) {
		return false
	}
	oneLine := old.Line() == old.EndLine() && l.statement.Line() == l.statement.EndLine()
	return oneLine || bagOf(old.Text()).likeness(bagOf(l.statement.Text())) >= closeCopy
}

// isProperty reports whether a statement assigns to a member of something.
func isProperty(statement *syntax.Node) bool {
	return statement.Kid(syntax.Effect).Kid(syntax.Target).Is(syntax.Member)
}

// isNew reports whether the file lacks a name that the statement declares. In a
// compiled language, one that it uses already comes from another file.
func (l *leftover) isNew(name string, alone bool) bool {
	file := l.target.parsed()
	if l.isExample() || l.outline.language.IsImport(l.statement) || file.imported[name] {
		return false
	}
	class := className(l.statement)
	if class == "" && l.isMethod() {
		class = l.anchor.old.Owner
	}
	// Each of its namesakes would have been rewritten.
	if l.statement.Is(syntax.Function) && l.statement.Kid(syntax.Receiver) != nil {
		return !isStub(l.outline, syntax.Func{Node: l.statement})
	}
	defined := file.declared[member{class, name}] != nil || class == "" && slices.ContainsFunc(file.funcs[name], func(fn syntax.Func) bool { return fn.Owner == "" })
	return !defined && (alone || !file.language.Static || !file.used[name] || class != "")
}

// isMissing reports whether a reply that changes nothing else must mean to add the
// statement: its file uses it, or is named for it.
func (l *leftover) isMissing() bool {
	labelled := l.rewrites == nil && l.named != nil && !l.statement.Is(syntax.Simple)
	inClass := className(l.statement) != ""
	return slices.ContainsFunc(declares(l.statement), func(name string) bool {
		return l.isNew(name, true) && (labelled || inClass || l.target.parsed().lacks(name))
	})
}

// isMethod reports whether a function that stands alone belongs in the anchor's class.
func (l *leftover) isMethod() bool {
	language, fn := l.outline.language, l.statement
	switch {
	case !fn.Is(syntax.Function) || fn.Kid(syntax.Receiver) != nil:
		return false
	case language.IsMethod != nil:
		return language.IsMethod(fn)
	case l.rewrites != nil:
		return l.firstChange().fn.Owner == "" && l.anchor.old.Node.Enclosing(syntax.Class) != nil
	}
	return language.ImplicitSelf || strings.Contains(fn.Kid(syntax.Parameter).Text(), language.Self) && language.Self != ""
}

// splice returns what puts a leftover in its file.
func (l *leftover) splice() splice {
	file := l.target.parsed()
	code := l.outline.slice(l.outline.wholeLines(l.statement))
	like := func(at syntax.Range) string {
		return rewrite{target: l.target, old: syntax.Func{Range: at}}.fitted(l.outline, code)
	}
	if old := l.old(); old != nil && !l.statement.Is(syntax.Function) {
		at := file.wholeLines(old)
		if attributes(l.statement) == nil {
			at.Start = file.LineStart(old.Lo)
		}
		return splice{at.Start, at.End, endedAs(file.slice(at), like(at)), l.piece}
	}
	neighbour, inClass := l.neighbour()
	end := len(file.Text)
	// A few lines show how the neighbour is indented.
	startOf := func(start int) syntax.Range { return syntax.Range{Start: start, End: min(start+500, neighbour.End)} }
	switch isFunction := l.statement.Is(syntax.Function); {
	case neighbour.Node == nil, isProperty(l.statement) && l.rewrites == nil:
		code = strings.Join(l.target.fit([]string{"."}, codeLines(code), quotedLines(file.Path, code)), "\n") + "\n"
		if l.statement.Lo > 0 || end > 0 {
			code = "\n" + code
		}
		return splice{end, end, lineBreakAt(file.Text, end) + code, l.piece}
	case isFunction && !file.language.DefinedBeforeUse && (inClass || l.anchor.target == nil || neighbour.Node.Parent == file.Root):
		at := file.wholeLines(statementOf(neighbour.Node)).End
		return splice{at, at, lineBreakAt(file.Text, at) + "\n" + like(startOf(neighbour.Start)), l.piece}
	}
	above := statementOf(neighbour.Node)
	for !inClass && above.Parent != file.Root {
		above = statementOf(above.Parent)
	}
	lines := file.wholeLines(above)
	at := max(paragraphStart(file.Text, lines.Start), min(file.endBefore(above), lines.Start))
	return splice{at, at, like(startOf(lines.Start)) + "\n", l.piece}
}

// neighbour returns the function of the file that a leftover goes beside, if there
// is one, and whether it goes in that function's class.
func (l *leftover) neighbour() (_ syntax.Func, inClass bool) {
	file, class := l.target.parsed(), className(l.statement)
	inClass = class != "" || l.isMethod() || l.outline.language.ImplicitSelf && l.statement.Is(syntax.Simple) && l.anchor.target != nil && l.anchor.fn.Owner == ""
	switch last, known := file.last[class]; {
	case l.anchor.target != nil && (class == "" || class == l.anchor.old.Owner):
		return l.anchor.old, inClass
	case known && (class != "" || !inClass):
		return last, inClass
	case len(file.Funcs) > 0:
		funcs := file.outermost()
		return funcs[len(funcs)-1], inClass
	}
	return syntax.Func{}, false
}

// lineBreakAt returns what text lacks for a line to start at the offset.
func lineBreakAt(text string, at int) string {
	if at == 0 || text[at-1] == '\n' {
		return ""
	}
	return "\n"
}

// paragraphStart returns the start of the paragraph that the offset is in, so
// that a declaration keeps its comment and attributes.
func paragraphStart(text string, at int) int {
	const longest = 8 << 10
	from := max(at-longest, 0)
	if i := strings.LastIndex(text[from:at], "\n\n"); i >= 0 {
		return from + i + 2
	}
	return at
}
