package lang

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"countersign/cmd/agent/internal/code/lang/spec"
)

// A commentLine is one line of a comment, with and without its signs.
type commentLine struct {
	whole, words string
	number       int
}

// continues reports whether the line carries on a sentence that was wrapped.
func (l commentLine) continues(above commentLine) bool {
	const shortestWrapped = 50
	first, _ := utf8.DecodeRuneInString(l.words)
	last, _ := utf8.DecodeLastRuneInString(above.words)
	isWrapped := len(above.words) >= shortestWrapped && !strings.ContainsRune(".!", last)
	startsMidSentence := l.number == above.number+1 && unicode.IsLower(first)
	return isWrapped && startsMidSentence
}

// headComments returns the lines of comment, or of a docstring, that stand before
// a file's first code. Lines with no words are left out.
func headComments(path, text string) []commentLine {
	const headBytes, longestLine = 16 << 10, 400
	head := strings.TrimPrefix(text[:min(len(text), headBytes)], "\ufeff")
	forms := commentForms(path)
	var comments []commentLine
	closer := "" // of the comment that is open
	for number, line := range strings.Split(head, "\n") {
		line = strings.TrimSpace(line)
		inside := line
		if closer == "" {
			i := slices.IndexFunc(forms, func(f commentForm) bool { return strings.HasPrefix(line, f.opener) })
			if i < 0 && isPrelude(line) {
				continue
			}
			if i < 0 {
				break
			}
			inside = line[len(forms[i].opener):]
			closer = forms[i].closer
		}
		after := ""
		if closer != "" && strings.Contains(inside, closer) {
			inside, after, _ = strings.Cut(inside, closer)
			closer = ""
		}
		words := strings.TrimLeftFunc(cut(inside, longestLine), isDecoration)
		words = strings.TrimRight(words, " *|#")
		words = strings.Join(strings.Fields(words), " ")
		if words != "" {
			comments = append(comments, commentLine{cut(line, longestLine), words, number})
		}
		if after != "" && !isPrelude(after) {
			break
		}
	}
	return comments
}

func cut(line string, size int) string { return strings.ToValidUTF8(line[:min(len(line), size)], "") }

func isDecoration(r rune) bool {
	const firstSymbol = 0x2000
	return strings.ContainsRune(" \t/*#!=-~+|;%_[(", r) || r >= firstSymbol
}

// A commentForm with no closer ends with its line.
type commentForm struct{ opener, closer string }

func commentForms(path string) []commentForm {
	markup := []commentForm{{"<!--", "-->"}}
	if isProse(path) { // where "#" starts a heading
		return append(markup, commentForm{"{/*", "*/}"}, commentForm{opener: ".. "})
	}
	return append(markup,
		commentForm{"/*", "*/"}, commentForm{"(*", "*)"}, commentForm{"{-", "-}"}, commentForm{"{#", "#}"},
		commentForm{`"""`, `"""`}, commentForm{`r"""`, `"""`}, commentForm{"'''", "'''"},
		commentForm{opener: "//"}, commentForm{opener: "#"}, commentForm{opener: "--"},
		commentForm{opener: ";"}, commentForm{opener: "%"}, commentForm{opener: "' "},
	)
}

func isProse(path string) bool {
	return spec.Phrases{".md", ".mdx", ".markdown", ".rst"}.End(strings.ToLower(path))
}

func isTemplate(path string) bool {
	endings := spec.Phrases{".in", ".tmpl", ".tpl", ".template", ".gotmpl", ".gotpl", ".j2", ".jinja", ".jinja2", ".mako", ".mustache", ".hbs", ".ejs", ".erb", ".liquid", ".ftl"}
	return endings.End(strings.ToLower(path))
}

// isPrelude reports whether a line of code may stand above a file's mark.
func isPrelude(line string) bool {
	starts := spec.Phrases{"<?", "<!DOCTYPE", "<!doctype", "<script", `"use `, "'use ", "package ", "syntax = ", "from __future__ "}
	return line == "" || starts.Start(line)
}
