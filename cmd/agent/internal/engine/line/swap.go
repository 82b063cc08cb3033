package line

import (
	"cmp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/code/syntax"
)

const (
	// unlikely is the probability below which a token is not worth a trial.
	unlikely       = 0.03
	maxCompletions = 2 // how many names are tried for the start of one
)

// swaps returns the edits that change one token of the line into another that the
// model nearly wrote there, the likeliest first. They cost it no further sample.
func (l *line) swaps(start string, rest model.Line) (edits []Edit) {
	forks := slices.SortedStableFunc(slices.Values(rest.Forks), func(a, b model.Fork) int { return cmp.Compare(b.Probability, a.Probability) })
	for _, fork := range forks {
		if fork.Probability < unlikely || fork.At > len(rest.Text) {
			continue
		}
		written := start + rest.Text[:fork.At] + fork.Text
		theirs := l.tokenize(written)
		at := l.agreement(written)
		if at != len(theirs)-1 || at >= len(l.tokens) {
			continue
		}
		old := l.tokens[at]
		preferred := l.agreement(start+rest.Text) > at // the model, too, chose the old token
		for _, word := range l.standIns(at, theirs[at]) {
			code := l.file.Text[l.tokens[0].Offset:old.Offset] + word + l.file.Text[old.End():l.end()]
			edits = append(edits, l.replacement(code, preferred))
		}
	}
	return edits
}

// standIns returns what a token of the model's may put in place of the line's. It
// may be only the start of a name.
func (l *line) standIns(at int, theirs syntax.Token) []string {
	old := l.tokens[at]
	grammar := l.file.Grammar
	isValue := func(t syntax.Token) bool {
		isNameOrNumber := t.Kind == syntax.Ident || t.Kind == syntax.Number
		return isNameOrNumber || grammar.Constants.Has(t.Text)
	}
	isBinary := func(t syntax.Token) bool { return grammar.Precedence(t.Text) > 0 }
	assigns := func(t syntax.Token) bool {
		endsInEquals := t.Kind == syntax.Operator && strings.HasSuffix(t.Text, "=")
		return endsInEquals && !isBinary(t)
	}
	jumps := func(t syntax.Token) bool { return grammar.Jumps.Has(t.Text) }
	both := func(is func(syntax.Token) bool) bool { return is(old) && is(theirs) }
	switch {
	case isValue(old) && theirs.Kind == syntax.Ident:
		return l.namesFor(at, theirs.Text)
	case both(isValue), both(isBinary), both(assigns), both(jumps):
		return []string{theirs.Text}
	}
	return nil
}

// namesFor returns the names that begin with a piece, from the function if it has
// any, and else from the file. A function that is called may be a library's.
func (l *line) namesFor(at int, piece string) []string {
	spans := []syntax.Span{{Hi: l.file.Len()}}
	if fn := l.file.FuncAt(l.number); fn != nil {
		spans = slices.Insert(spans, 0, fn.Node.Span)
	}
	for _, span := range spans {
		var names []string
		for i := span.Lo; i < span.Hi; i++ {
			t := l.file.At(i)
			fits := t.Kind == syntax.Ident && strings.HasPrefix(t.Text, piece)
			if fits && !slices.Contains(names, t.Text) {
				names = append(names, t.Text)
			}
		}
		if names != nil {
			slices.SortStableFunc(names, func(a, b string) int { return len(a) - len(b) })
			names = slices.DeleteFunc(names, func(name string) bool { return name == l.tokens[at].Text })
			return names[:min(len(names), maxCompletions)]
		}
	}
	if at+1 < len(l.tokens) && l.tokens[at+1].Text == "(" {
		return []string{piece}
	}
	return nil
}
