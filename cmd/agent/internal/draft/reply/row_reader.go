package reply

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft/linetext"
)

// A rowReader spreads the tokens of a file over its rows.
type rowReader struct {
	*syntax.File
	style  spec.Style
	rows   []row
	starts []int // of each row, in the file's text
}

// codeRows reads a text whose language is known.
func codeRows(path, text string) []row {
	r := rowReader{File: lang.Parse(path, linetext.Terminated(text)), style: lang.Of(path).Style, rows: splitRows(text)}
	offset := 0
	for _, each := range r.rows {
		r.starts = append(r.starts, offset)
		offset += len(each.text)
	}
	r.readTokens()
	for _, comment := range r.Comments {
		r.readComment(comment)
	}
	for i := range r.rows {
		r.rows[i].mendSpecialRow()
	}
	return r.rows
}

// mendSpecialRow corrects two kinds of row. A lone ellipsis becomes a comment. A macro becomes one
// word, since space matters in it.
func (r *row) mendSpecialRow() {
	switch {
	case !r.isCode() || r.quoted:
	case len(r.words) == 1 && r.words[0].key == ellipsis:
		r.words = nil
		r.comment = ellipsis + r.comment
	case len(r.words[0].key) > 1 && r.words[0].key[0] == '#':
		whole := word{start: r.words[0].start, end: r.words[len(r.words)-1].end}
		whole.key = r.spelling(whole)
		r.words = []word{whole}
	}
}

func (r *rowReader) readTokens() {
	var open []int // brackets
	indent := 0    // of the statement, where that has a meaning
	for i := 0; i < r.Len(); i++ {
		t := r.At(i)
		for len(open) > 0 && r.Partner(open[len(open)-1]) <= i {
			open = open[:len(open)-1]
		}
		if first := &r.rows[t.Line-1]; r.StartsLine(i) {
			first.opens = r.breakMatters(open) && !r.closesBrackets(i)
			if first.opens && r.Grammar.Indented {
				indent = linetext.Width(first.indent())
			}
			first.level = level{indent, len(open)}
		}
		switch last := r.Partner(i); {
		case r.isDocstring(i):
			r.spread(t, func(to *row, w word) {
				to.doc = true
				to.comment = strings.TrimSpace(w.key)
			})
			continue
		case last <= i:
		case t.Kind == syntax.String && r.At(last).EndLine() == t.Line: // A template is one word, since space in its holes can show in the result.
			t.Text = r.Source(syntax.Span{Lo: i, Hi: last + 1})
			i = last
		default:
			open = append(open, i)
		}
		r.readCode(t)
	}
}

// breakMatters reports whether a line break ends a statement, inside these open brackets.
func (r *rowReader) breakMatters(open []int) bool {
	if r.Grammar.Indented {
		return len(open) == 0
	}
	if !r.Grammar.LinesEnd {
		return false
	}
	return len(open) == 0 || !r.Is(open[len(open)-1], "(", "[")
}

// closesBrackets reports whether a token closes the brackets of an expression. A brace does
// so only in a language that does not use braces for blocks.
func (r *rowReader) closesBrackets(i int) bool {
	if r.Is(i, "}") {
		return r.Grammar.Indented
	}
	return r.Is(i, ")", "]")
}

func (r *rowReader) isDocstring(i int) bool {
	startsWithString := r.At(i).Kind == syntax.String && r.StartsLine(i)
	if !r.style.Docstrings || !startsWithString {
		return false
	}
	statement := r.NodeAt(i).Parent
	isLoneString := statement.IsBareString() && statement.Size() == 1
	endsLine := i+1 == r.Len() || r.StartsLine(i+1)
	return isLoneString && endsLine
}

func (r *rowReader) readCode(t syntax.Token) {
	isOneLineString := t.Kind == syntax.String && t.Line == t.EndLine()
	r.spread(t, func(to *row, w word) {
		if isOneLineString && r.style.EitherQuote {
			w.key = withDoubleQuotes(w.key)
		}
		to.quoted = to.quoted || to.line > t.Line
		at, _ := slices.BinarySearchFunc(to.words, w.start, func(w word, start int) int { return w.start - start })
		to.words = slices.Insert(to.words, at, w)
	})
}

// readComment adds a comment to its rows. Two kinds count as code instead: text that the lexer
// skips but that is no comment, and a comment of several lines that shares one with code.
func (r *rowReader) readComment(t syntax.Token) {
	first, last := &r.rows[t.Line-1], &r.rows[t.EndLine()-1]
	isApartFromCode := !first.isCode() && !last.isCode()
	isMovable := first == last || isApartFromCode
	if r.style.CommentSigns.Start(t.Text) && isMovable {
		r.spread(t, func(to *row, w word) {
			const kept = 4096 // bytes
			to.comment = to.comment[max(len(to.comment)-kept, 0):] + strings.TrimSpace(w.key)
		})
		return
	}
	r.readCode(t)
	first.opens = true
}

// spread gives each row its part of a token.
func (r *rowReader) spread(t syntax.Token, add func(*row, word)) {
	end := t.EndLine()
	for i := t.Line - 1; i < end; i++ {
		to := &r.rows[i]
		w := word{start: max(t.Offset-r.starts[i], 0), end: min(t.End()-r.starts[i], len(to.text)-1)}
		w.key = to.spelling(w)
		add(to, w)
	}
}

var unescapeQuotes = strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `"`)

// withDoubleQuotes returns a key that two strings share if only their quotes differ.
func withDoubleQuotes(literal string) string {
	at := strings.IndexAny(literal, `'"`)
	const longestPrefix = 2 // as in rb"text"
	if at < 0 || at > longestPrefix {
		return literal
	}
	if len(literal) < at+2 || literal[len(literal)-1] != literal[at] {
		return literal
	}
	prefix, content := literal[:at], literal[at+1:len(literal)-1]
	if strings.Trim(strings.ToLower(prefix), "bfru") != "" || strings.HasPrefix(content, literal[at:at+1]) {
		return literal
	}
	if prefix == "" {
		content = unescapeQuotes.Replace(content)
	}
	return prefix + `"` + content + `"`
}
