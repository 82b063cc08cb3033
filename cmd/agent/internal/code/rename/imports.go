package rename

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// This file edits import statements.

func (s *source) edit(at syntax.Range, text string, certainty spec.Certainty) spec.Use {
	return spec.Use{Path: s.Path, Range: at, Text: text, Certainty: certainty}
}

// beside returns all the items of an import's statement, in order.
func (s *source) beside(i spec.Import) []spec.Import {
	return slices.DeleteFunc(slices.Clone(s.imports), func(other spec.Import) bool { return other.Statement != i.Statement })
}

// retarget has one item of an import come from another module. The others stay.
func (s *source) retarget(i spec.Import, specifier string) []spec.Use {
	items := slices.DeleteFunc(s.beside(i), func(other spec.Import) bool { return other.At != i.At })
	if len(items) == 1 || i.Statement.Size() == 0 {
		return []spec.Use{s.edit(i.At, specifier, spec.Resolved)}
	}
	// The new statement is the old one, with just this item and the new specifier.
	listed := slices.DeleteFunc(items, func(other spec.Import) bool { return other.Name == spec.NoToken })
	whole := s.Bytes(i.Statement)
	edits := []spec.Use{
		s.edit(s.Bytes(syntax.Span{Lo: listed[0].Item.Lo, Hi: listed[len(listed)-1].Item.Hi}), s.Source(i.Item), spec.Resolved),
		s.edit(i.At, specifier, spec.Resolved),
	}
	if leader := s.beside(i)[0]; leader.Name == spec.NoToken && leader.At == i.At { // as in: import a, {b}
		edits = append(edits, s.edit(syntax.Range{Start: s.At(leader.Item.Lo).Offset, End: s.At(leader.Item.Hi + 1).Offset}, "", spec.Resolved))
	}
	statement := applied(s.Text[:whole.End], edits)[whole.Start:]
	end := s.LineEnd(i.Statement.Hi - 1)
	return []spec.Use{s.drop(i), s.edit(syntax.Range{Start: end, End: end}, s.lineBreakAt(end)+s.Indent(i.Statement.Lo)+statement+"\n", spec.Resolved)}
}

// lineBreakAt returns what must come before a new line at an offset, which may end a text with no line break.
func (s *source) lineBreakAt(offset int) string {
	if offset == 0 || strings.HasSuffix(s.Text[:offset], "\n") {
		return ""
	}
	return "\n"
}

// drop takes an item out of its import, or else the whole statement.
func (s *source) drop(i spec.Import) spec.Use {
	item := i.Item
	at := s.Bytes(item)
	hasComma := s.Is(item.Hi, ",")
	hasOwnLine := s.StartsLine(item.Lo) && s.StartsLine(item.Hi+1)
	switch {
	case len(s.beside(i)) == 1 && s.StartsLine(i.Statement.Lo):
		at = syntax.Range{Start: s.LineStart(i.Statement.Lo), End: s.LineEnd(i.Statement.Hi - 1)}
	case hasComma && hasOwnLine:
		at = syntax.Range{Start: s.LineStart(item.Lo), End: s.LineEnd(item.Hi)}
	case s.Is(item.Lo-1, ","):
		at.Start = s.At(item.Lo - 1).Offset
	case hasComma:
		at.End = s.At(item.Hi + 1).Offset
	}
	return s.edit(at, "", spec.Support)
}

// addImport puts a statement after the imports at the top of a file.
func (s *source) addImport(statement string) spec.Use {
	end := 0
	gap := "\n\n"
	for _, n := range s.Root.Kids {
		isImport := slices.ContainsFunc(s.imports, func(i spec.Import) bool { return i.Statement == n.Span })
		if !isImport && !n.IsBareString() {
			break
		}
		end = s.LineEnd(n.Hi - 1)
		gap = "\n"
	}
	if end == 0 {
		end = s.headerEnd()
	}
	return s.edit(syntax.Range{Start: end, End: end}, s.lineBreakAt(end)+statement+gap, spec.Support)
}

// headerEnd returns the offset past the comments that open a file, such as its licence.
func (s *source) headerEnd() (end int) {
	for _, comment := range s.Comments {
		if comment.Offset != end {
			break
		}
		end = min(comment.End()+1, len(s.Text))
	}
	belongsToCode := end == s.At(0).Offset && !strings.HasPrefix(s.Text, "#!")
	if belongsToCode {
		return 0
	}
	return end
}

// applied returns a text with the edits. Of two that overlap, it makes the first.
func applied(text string, edits []spec.Use) string {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b spec.Use) int {
		if a.Start == b.Start {
			return a.End - b.End // an insertion comes first
		}
		return a.Start - b.Start
	})
	var out strings.Builder
	done := 0
	for _, e := range slices.Compact(edits) {
		if e.Start >= done {
			out.WriteString(text[done:e.Start] + e.Text)
			done = e.End
		}
	}
	return out.String() + text[done:]
}
