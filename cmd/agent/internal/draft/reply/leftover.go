package reply

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
)

// A leftover is a statement of a block that rewrites no function: a helper, a
// constant, a type, an import, or a line of an example.
type leftover struct {
	*donor
	statement *syntax.Node
	taken     bool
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
	if old == nil || old.Kind != l.statement.Kind || assignee(old).Text() != assignee(l.statement).Text() {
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
	switch {
	case old == nil, l.statement.Is(syntax.Function), l.outline.language.IsImport(l.statement), l.isEcho(file):
		return false
	case len(declares(old)) != len(declares(l.statement)), l.rewrites == nil && l.named == nil:
		return false
	case l.followsFix() && (l.callsFix() || l.examples[declares(old)[0]]):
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
	if file.declared[member{class, name}] != nil {
		return false
	}
	if class != "" {
		return true
	}
	defined := slices.ContainsFunc(file.funcs[name], func(fn syntax.Func) bool { return fn.Owner == "" })
	return !defined && (alone || !file.language.Static || !file.used[name])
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
