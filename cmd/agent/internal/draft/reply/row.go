package reply

import (
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft/linetext"
)

// maxParsed is the size of the largest file whose rows are read by its language's lexer.
const maxParsed = 2 << 20

// A row is a line, divided into code and comment.
type row struct {
	text          string // with its newline
	line          int
	words         []word
	comment       string
	doc           bool // the comment is part of a docstring
	quoted        bool // it starts inside a string
	opens         bool // the line break before it has a meaning
	level         level
	hasNewComment bool // its comment is not in the text that it was aligned with
}

// A word is a token, or as much of one as lies on its row.
type word struct {
	key        string // the same for each way to write it
	start, end int    // in the row's text
}

// A level is how deeply a row is nested, as far as that has a meaning.
type level struct{ indent, brackets int }

func (r row) isCode() bool     { return len(r.words) > 0 }
func (r row) hasComment() bool { return r.comment != "" || r.doc }
func (r row) isBlank() bool    { return !r.isCode() && !r.hasComment() }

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
		for end < len(text) && isWordByte(text[end]) {
			end++
		}
		end = max(end, at+1)
		if text[at] > ' ' {
			words = append(words, word{text[at:end], at, end})
		}
		at = end
	}
	return words
}

func isWordByte(c byte) bool {
	isDigit := '0' <= c && c <= '9'
	return isDigit || syntax.IsLetter(c)
}
