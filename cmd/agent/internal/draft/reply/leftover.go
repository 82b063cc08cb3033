package reply

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
)

// A leftover is a statement of a block that rewrites no function: a helper, a
// constant, a type, an import, or a line of an example.
type leftover struct {
	*origin
	statement *syntax.Node
	taken     bool
}

// isExample reports whether a statement defines nothing, or defines only a program's entry.
func (l *leftover) isExample() bool {
	names := declares(l.statement)
	isNoDefinition := len(names) == 0 || names[0] == "main"
	return isNoDefinition && !l.isHeader()
}

// isHeader reports whether the statement is an import, or must stay above the imports.
func (l *leftover) isHeader() bool {
	return l.outline.language.IsImport(l.statement) || isPreamble(l.outline.File, l.statement)
}

// followsFix reports whether the statement stands below the corrected function, as an example
// of its use would. An export also stands there, and does not count.
func (l *leftover) followsFix() bool {
	if l.rewrites == nil {
		return false
	}
	return l.statement.Lo > l.rewrites[0].fn.Node.Lo && !isProperty(l.statement)
}

func (l *leftover) callsFix() bool {
	return l.followsFix() && l.outline.freeNames(l.statement)[l.firstChange().fn.Name]
}

// old returns the file's statement that declares the same, or nil.
func (l *leftover) old() *syntax.Node {
	file := l.target.parsed()
	names := declares(l.statement)
	if len(names) == 0 {
		return nil
	}
	old := file.declared[member{className(l.statement), names[0]}]
	mayBeBareField := className(l.statement) == "" && l.outline.language.ImplicitSelf
	mayBeAnchorsField := mayBeBareField && l.anchor.target != nil
	if old == nil && mayBeAnchorsField {
		old = file.declared[member{l.anchor.old.Owner, names[0]}]
	}
	if old == nil || old.Kind != l.statement.Kind {
		return nil
	}
	if assignee(old).Text() != assignee(l.statement).Text() {
		return nil
	}
	return old
}

// isRedundant reports whether the statement is a placeholder or repeats the file, so that leaving
// it out loses nothing.
func (l *leftover) isRedundant(file *outline) bool {
	text := l.statement.Text()
	if l.statement.IsBareString() || suspicionOf(text) == certain {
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

// changesDeclaration reports whether the statement is a new version of a constant or a type
// in the file. An example's data is not, nor is the model's guess at code that it was not shown.
func (l *leftover) changesDeclaration() bool {
	old := l.old()
	file := l.target.parsed()
	switch {
	case old == nil, l.statement.Is(syntax.Function), l.outline.language.IsImport(l.statement), l.isRedundant(file):
		return false
	case len(declares(old)) != len(declares(l.statement)), l.rewrites == nil && l.named == nil:
		return false
	case l.callsFix(), l.followsFix() && l.examples[declares(old)[0]]:
		return false
	}
	oneLine := old.Line() == old.EndLine() && l.statement.Line() == l.statement.EndLine()
	return oneLine || bagOf(old.Text()).likeness(bagOf(l.statement.Text())) >= closeCopy
}

// isProperty reports whether a statement assigns to a member of something.
func isProperty(statement *syntax.Node) bool {
	return assignee(statement).Is(syntax.Member)
}

func assignee(statement *syntax.Node) *syntax.Node {
	return statement.Kid(syntax.Effect).Kid(syntax.Target)
}

// isNew reports whether the file lacks a name that the statement declares. In a compiled
// language, a name that the file uses already must come from another file. That is not
// assumed if the reply changes nothing else, since the missing name may then be the fault.
func (l *leftover) isNew(name string, isOnlyChange bool) bool {
	file := l.target.parsed()
	isImported := l.outline.language.IsImport(l.statement) || file.imported[name]
	if isImported || l.isExample() {
		return false
	}
	class := className(l.statement)
	if class == "" && l.isMethod() {
		class = l.anchor.old.Owner
	}
	// If the file had this method, it would have been rewritten and be no leftover.
	if l.statement.Is(syntax.Function) && l.statement.Kid(syntax.Receiver) != nil {
		return !isStub(l.outline, syntax.Func{Node: l.statement})
	}
	if file.declared[member{class, name}] != nil {
		return false
	}
	if class != "" {
		return true
	}
	defined := slices.ContainsFunc(file.funcs[name], func(fn syntax.Func) bool { return fn.Owner == "" })
	if defined {
		return false
	}
	comesFromElsewhere := file.language.Static && file.used[name]
	return isOnlyChange || !comesFromElsewhere
}

// isMissing reports whether a reply that changes nothing else must mean to add the statement.
// It does if the file uses the name, or if the reply says which file or class it belongs to.
func (l *leftover) isMissing() bool {
	inLabelledBlock := l.rewrites == nil && l.named != nil
	labelled := inLabelledBlock && !l.statement.Is(syntax.Simple)
	hasItsPlace := labelled || className(l.statement) != ""
	return slices.ContainsFunc(declares(l.statement), func(name string) bool {
		isMeant := hasItsPlace || l.target.parsed().lacks(name)
		return isMeant && l.isNew(name, true)
	})
}

// isMethod reports whether a function that stands alone belongs in the anchor's class.
func (l *leftover) isMethod() bool {
	language := l.outline.language
	fn := l.statement
	switch {
	case !fn.Is(syntax.Function) || fn.Kid(syntax.Receiver) != nil:
		return false
	case language.IsMethod != nil:
		return language.IsMethod(fn)
	case l.rewrites != nil:
		return l.firstChange().fn.Owner == "" && l.anchor.old.Node.Enclosing(syntax.Class) != nil
	}
	takesSelf := language.Self != "" && strings.Contains(fn.Kid(syntax.Parameter).Text(), language.Self)
	return language.ImplicitSelf || takesSelf
}
