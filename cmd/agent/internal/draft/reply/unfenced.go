package reply

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft/linetext"
)

// findUnfenced makes a block of each run of lines that is no prose, and is a diff or defines a function.
func (s *splitter) findUnfenced() {
	lines := s.prose
	s.prose = nil
	for len(lines) > 0 {
		n := 0
		for n < len(lines) && !isProse(lines, n) {
			n++
		}
		run := lines[:max(n, 1)]
		code := unindentedDiff(linetext.Join(linetext.Split(strings.Join(run, "\n"))))
		hasHunk := strings.Contains("\n"+code, "\n@@") && isDiff(code)
		isCode := func() bool { return hasHunk || isFunction(code) }
		if n > 0 && isCode() {
			s.add(Block{Code: code})
		} else {
			s.prose = append(s.prose, run...)
		}
		lines = lines[len(run):]
	}
}

// isProse reports whether line i reads as a sentence or a label.
func isProse(lines []string, i int) bool {
	line := strings.TrimRight(lines[i], " \t")
	next := ""
	if i+1 < len(lines) {
		next = lines[i+1]
	}
	first, _ := utf8.DecodeRuneInString(line)
	startsWord := unicode.IsLetter(first) || unicode.IsDigit(first)
	switch {
	case spec.Phrases{"**", "<code", "</code", "<pre", "</pre"}.Start(line):
		return true
	case !startsWord && first != '`', looksLikeCode(line, next):
		return false
	case !unicode.IsLower(first):
		return true
	}
	opensBody := linetext.Indent(next) != ""
	return spec.Phrases{".", ":", "!", "?"}.End(line) && !opensBody
}

func looksLikeCode(line, next string) bool {
	isOneWord := !strings.ContainsAny(line, " .:!")
	endsAsCode := spec.Phrases{"{", "}", ";", "(", "[", ",", "::", "*", "&", ">"}.End(line)
	if isOneWord || endsAsCode {
		return true
	}
	assigns := strings.Contains(line, " = ") && !strings.Contains(line, "`")
	isSignature := strings.Contains(line, "(") && strings.TrimSpace(next) == "{"
	return assigns || isSignature
}

// isFunction reports whether code defines a function in any known language.
func isFunction(code string) bool {
	return strings.Contains(code, "(") && slices.ContainsFunc(lang.All(), func(l *spec.Language) bool {
		funcs := syntax.Parse(&l.Grammar, "", code).Funcs
		return slices.ContainsFunc(funcs, func(fn syntax.Func) bool { return fn.Node.Kid(syntax.Body).Size() > 1 })
	})
}
