package reply

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft/linetext"
)

// maxParsed is the size of the largest file whose rows are read by its language's lexer.
const maxParsed = 2 << 20

// A row is a line, divided into code and comment.
type row struct {
	text    string // with its newline
	line    int
	words   []word
	comment string
	doc     bool // the comment is part of a docstring
	quoted  bool // it starts inside a string
	opens   bool // the line break before it has a meaning
	level   level
	fresh   bool // its comment is not in the text that it was aligned with
}

// A word is a token, or as much of one as lies on its row.
type word struct {
	key        string // the same for each way to write it
	start, end int    // in the row's text
}

// A level is how deeply a row is nested, as far as that has a meaning.
type level struct{ indent, brackets int }

func (r row) isCode() bool  { return len(r.words) > 0 }
func (r row) isBlank() bool { return !r.isCode() && r.comment == "" && !r.doc }

// code returns the row without its spacing and comment.
func (r row) code() string {
	var code strings.Builder
	for _, w := range r.words {
		code.WriteString(w.key + "\x00")
	}
	return code.String()
}

func (r row) spelling(w word) string { return r.text[w.start:w.end] }

func (r row) indent() string {
	if r.quoted {
		return ""
	}
	return linetext.Indent(r.text)
}

// names returns the names, keywords and values of the rows.
func names(rows ...row) set {
	all := set{}
	for _, r := range rows {
		for _, w := range r.words {
			if strings.Trim(w.key, "()[]{}<>.,:;=+-*/%&|!?^~@\\") != "" {
				all[w.key] = true
			}
		}
	}
	return all
}

type set map[string]bool

func textOf(rows []row) string {
	var text strings.Builder
	for _, r := range rows {
		text.WriteString(r.text)
	}
	return text.String()
}

func splitRows(text string) []row {
	rows := make([]row, 0, strings.Count(text, "\n")+1)
	for line := range strings.Lines(linetext.Terminated(text)) {
		rows = append(rows, row{text: line, line: len(rows) + 1})
	}
	return rows
}

// plainRows reads a text with no knowledge of its language. Each line that is a
// placeholder is a comment, and all else is code.
func plainRows(text string, isPlaceholder func(line string) bool) []row {
	rows := splitRows(text)
	for i := range rows {
		r := &rows[i]
		r.level.indent = linetext.Width(r.indent())
		switch trimmed := strings.TrimSpace(r.text); {
		case trimmed == "":
		case isPlaceholder(trimmed):
			r.comment = trimmed
		default:
			r.words = fields(r.text)
		}
	}
	return rows
}

// fields makes a word of each run of letters and digits, and of each sign.
func fields(text string) []word {
	var words []word
	for at := 0; at < len(text); {
		end := at
		for end < len(text) && (syntax.IsLetter(text[end]) || '0' <= text[end] && text[end] <= '9') {
			end++
		}
		if end = max(end, at+1); text[at] > ' ' {
			words = append(words, word{text[at:end], at, end})
		}
		at = end
	}
	return words
}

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
		r.rows[i].reconsider()
	}
	return r.rows
}

// reconsider makes a comment of a lone ellipsis, and one word of a macro, in which space counts.
func (r *row) reconsider() {
	switch {
	case !r.isCode() || r.quoted:
	case len(r.words) == 1 && r.words[0].key == ellipsis:
		r.words, r.comment = nil, ellipsis+r.comment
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
			first.opens = r.breakMatters(open) && !r.Is(i, ")", "]") && (!r.Grammar.Indented || !r.Is(i, "}"))
			if first.opens && r.Grammar.Indented {
				indent = linetext.Width(first.indent())
			}
			first.level = level{indent, len(open)}
		}
		switch last := r.Partner(i); {
		case r.isDocstring(i):
			r.spread(t, func(to *row, w word) { to.doc, to.comment = true, strings.TrimSpace(w.key) })
			continue
		case last <= i:
		case t.Kind == syntax.String && r.At(last).EndLine() == t.Line: // space in its holes can show
			t.Text, i = r.Source(syntax.Span{Lo: i, Hi: last + 1}), last
		default:
			open = append(open, i)
		}
		r.readCode(t)
	}
}

func (r *rowReader) breakMatters(open []int) bool {
	if r.Grammar.Indented {
		return len(open) == 0
	}
	return r.Grammar.LinesEnd && (len(open) == 0 || !r.Is(open[len(open)-1], "(", "["))
}

func (r *rowReader) isDocstring(i int) bool {
	if !r.style.Docstrings || r.At(i).Kind != syntax.String || !r.StartsLine(i) {
		return false
	}
	statement := r.NodeAt(i).Parent
	return statement.IsBareString() && statement.Size() == 1 && (i+1 == r.Len() || r.StartsLine(i+1))
}

func (r *rowReader) readCode(t syntax.Token) {
	whole := t.Line == t.EndLine()
	r.spread(t, func(to *row, w word) {
		if whole && t.Kind == syntax.String && r.style.EitherQuote {
			w.key = withDoubleQuotes(w.key)
		}
		to.quoted = to.quoted || to.line > t.Line
		at, _ := slices.BinarySearchFunc(to.words, w.start, func(w word, start int) int { return w.start - start })
		to.words = slices.Insert(to.words, at, w)
	})
}

// readComment counts as code what the lexer passes over but is no comment, and a
// comment of several lines that cannot be moved without the code beside it.
func (r *rowReader) readComment(t syntax.Token) {
	first, last := &r.rows[t.Line-1], &r.rows[t.EndLine()-1]
	if r.style.CommentSigns.Start(t.Text) && (first == last || !first.isCode() && !last.isCode()) {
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
	for i, end := t.Line-1, t.EndLine(); i < end; i++ {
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
	if at < 0 || at > 2 || len(literal) < at+2 || literal[len(literal)-1] != literal[at] {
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
