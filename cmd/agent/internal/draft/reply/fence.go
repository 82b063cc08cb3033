package reply

import (
	"slices"
	"strings"
	"unicode"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft/linetext"
)

// A fence is the line that opens a block.
type fence struct {
	before, mark, tag string
	info              string // what else it says of the block
	code              string // any code that starts on the same line
}

// opening reports whether a line opens a block, and returns its parts.
func opening(line string) (f fence, ok bool) {
	if !strings.Contains(line, "```") && !strings.HasPrefix(strings.TrimSpace(line), "~~~") {
		return f, false
	}
	m := openingMark.FindStringSubmatch(strings.TrimRight(line, " \t\r"))
	f = fence{before: m[1], mark: m[2], tag: m[3], info: m[4]}
	startsLine := strings.TrimSpace(f.before) == ""
	closed := strings.Contains(f.info, f.mark[:3])
	fillsLine := startsLine && strings.HasSuffix(f.info, f.mark)
	switch {
	case closed && !fillsLine:
		return f, false // It quotes a few words in a sentence.
	case closed, startsCode(f.info):
		if languageOf(f.tag) == nil {
			f.info = f.tag + f.info
			f.tag = ""
		}
		f.code = strings.TrimSpace(f.info)
		f.info = ""
		return f, true
	}
	return f, startsLine || !strings.Contains(f.info, " ")
}

// startsCode reports whether the text after a fence is a first line of code, and not a
// remark such as "(fixed)".
func startsCode(text string) bool {
	goesOnAfterBracket := strings.Contains(text, "(") && !strings.HasSuffix(text, ")")
	return goesOnAfterBracket && !strings.Contains(text, "`")
}

// languageOf returns the language that a fence's tag names, or nil.
func languageOf(tag string) *spec.Language {
	tag = strings.TrimRight(strings.ToLower(tag), "0123456789")
	if i := slices.IndexFunc(lang.All(), func(l *spec.Language) bool { return l.Name == tag }); i >= 0 {
		return lang.All()[i]
	}
	return lang.Of("." + tag)
}

func (s *splitter) readFenced(i int, f fence) int {
	if strings.TrimSpace(f.before) != "" {
		s.prose = append(s.prose, f.before)
	}
	s.opened++
	first := i + 1
	if f.code != "" {
		first = i
		s.lines[i] = f.code
	}
	code, next := s.body(first, f)
	// A fence in a list is indented, and its code with it.
	margin := linetext.Indent(f.before)
	lacksMargin := func(line string) bool { return line != "" && !strings.HasPrefix(line, margin) }
	if !slices.ContainsFunc(code, lacksMargin) {
		for n, line := range code {
			code[n] = strings.TrimPrefix(line, margin)
		}
	}
	if text := strings.Join(code, "\n"); strings.TrimSpace(text) != "" {
		s.add(Block{Code: unindentedDiff(text + "\n"), Tag: strings.ToLower(f.tag), Label: f.tag + f.info})
	}
	return next
}

// body returns the code of the block whose first line is at first, and the line after the block.
func (s *splitter) body(first int, f fence) (code []string, next int) {
	quoted := s.quotedFences(s.lines[first:], f)
	short := f.mark[:3]
	for i := first; i < len(s.lines); i++ {
		line := strings.TrimSpace(s.lines[i])
		rest := strings.TrimLeft(line, short)
		// A shorter fence is part of the code, if one that is long enough to close the block follows.
		isNested := len(line)-len(rest) < len(f.mark) && s.longest[i] >= len(f.mark)
		switch {
		case startsEdit(line) && !quoted[i-first]:
			s.wrapped = true
			return code, i
		case !strings.Contains(line, short), quoted[i-first], isNested && len(f.mark) > len(short):
		case !strings.HasPrefix(line, short):
			if strings.HasSuffix(line, short) && strings.Count(line, short) == 1 {
				return append(code, strings.TrimRight(s.lines[i], short+" \t")), i + 1
			}
		case rest == "":
			return code, i + 1
		case languageOf(rest) != nil: // the next block opens
			return code, i
		case rest[0] == ' ' || unicode.IsUpper(rune(rest[0])):
			s.lines[i] = strings.TrimSpace(rest)
			return code, i
		}
		code = append(code, s.lines[i])
	}
	return code, len(s.lines)
}

// quotedFences marks the lines that lie in a string or a comment, reading lines as code.
// A fence on such a line is part of the code.
func (s *splitter) quotedFences(lines []string, f fence) map[int]bool {
	var text strings.Builder
	for _, line := range lines {
		if text.Len()+len(line) > min(maxLexed, maxLexedInAll-s.lexed) {
			break
		}
		text.WriteString(line + "\n")
	}
	s.lexed += text.Len()
	languages := lang.All()
	sure := false
	if named := languageOf(f.tag); named != nil {
		languages = []*spec.Language{named}
		sure = true
	}
	quoted := map[int]bool{}
	for _, language := range languages {
		code, tokens := syntax.Tokenize(&language.Grammar, "", text.String())
		for i := range code.Len() {
			if code.At(i).Kind == syntax.String {
				tokens = append(tokens, code.At(i))
			}
		}
		for _, t := range tokens {
			if holdsFence(t, text.String(), sure) {
				for line := t.Line; line <= t.EndLine(); line++ {
					quoted[line-1] = true
				}
			}
		}
	}
	return quoted
}

// holdsFence reports whether a string or a comment really contains a fence, and has not just
// run on past the end of the block. Unless the language is sure, a lone quote may be an apostrophe.
func holdsFence(t syntax.Token, text string, sure bool) bool {
	if !strings.Contains(t.Text, "```") && !strings.Contains(t.Text, "~~~") {
		return false
	}
	if t.Line == t.EndLine() {
		return t.Kind == syntax.Comment && strings.TrimSpace(text[strings.LastIndexByte(text[:t.Offset], '\n')+1:t.Offset]) == ""
	}
	start := strings.TrimLeftFunc(t.Text, unicode.IsLetter)
	closed := t.End() < len(text)
	if !closed {
		return false
	}
	if sure && strings.HasPrefix(start, `"`) {
		return true
	}
	return spec.Phrases{`"""`, `'''`, `/*`, `#"`, `##"`}.Start(start)
}
