package reply

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft/linetext"
	"countersign/cmd/agent/internal/draft/refit"
)

const (
	// maxBlocks bounds the work on one reply, since each block is looked for in whole files.
	maxBlocks = 100
	// maxLexed is how far past its opening fence a block's strings are looked for.
	maxLexed = 64 << 10
	// maxLexedInAll bounds that work, which is done again for each fence.
	maxLexedInAll = 1 << 20
)

// A Block is a piece of code in a model's reply.
type Block struct {
	Code string
	// Search is the text that Code replaces, in a SEARCH/REPLACE block.
	Search *string
	Tag    string // the language that its fence names
	Label  string // the line before it and the fence's own, which may name a file
	Lead   string // the prose since the block before
	Trail  string // the prose after it, if it is the last
}

func (b Block) isEnvelope() bool {
	return b.Search == nil && strings.HasPrefix(b.Code, refit.EnvelopeStart)
}

// isEdit reports whether the block says what it replaces.
func (b Block) isEdit() bool { return b.Search != nil || b.isEnvelope() || readsAsDiff(b) }

var (
	searchMark  = regexp.MustCompile(`^(<{4,}|-{4,}) ?(SEARCH|ORIGINAL)\b`)
	dividerMark = regexp.MustCompile(`^={4,}$`)
	replaceMark = regexp.MustCompile(`^(>{4,}|\+{4,}|={4,}) ?(REPLACE|UPDATED)\b|^>{7}$`)
	openingMark = regexp.MustCompile("^(.*?)(`{3,}|~{3,})\\s*([\\w+#-]*)(.*)$")
)

// A splitter divides a reply's lines between blocks and prose.
type splitter struct {
	lines  []string
	blocks []Block
	prose  []string
	since  int // the first line of prose after the latest block
	// wrapped says that a fence is open round SEARCH/REPLACE blocks or an envelope.
	wrapped bool
	// longest is, for each line, the longest lone fence from there on.
	longest []int
	// Neither is near its bound in a reply that makes sense.
	opened, lexed int
}

// Blocks splits a whole reply into its blocks of code and the prose round them.
// Fences may be nested, unequal, unclosed or missing.
func Blocks(reply string) (blocks []Block, prose string) {
	s := splitter{lines: strings.Split(strings.ReplaceAll(reply, "\r\n", "\n"), "\n")}
	s.longest = make([]int, len(s.lines)+1)
	for i, line := range slices.Backward(s.lines) {
		s.longest[i] = s.longest[i+1]
		if line = strings.TrimSpace(line); strings.Trim(line, "`~") == "" {
			s.longest[i] = max(s.longest[i], len(line))
		}
	}
	for i := 0; i < len(s.lines); {
		i = s.read(i)
	}
	if s.blocks == nil {
		s.findUnfenced()
	}
	if n := len(s.blocks); n > 0 {
		s.blocks[n-1].Trail = strings.Join(s.prose[s.since:], "\n")
	}
	return s.blocks, strings.TrimSpace(strings.Join(s.prose, "\n"))
}

// read takes what starts at line i, and returns the line after it.
func (s *splitter) read(i int) int {
	line := strings.TrimSpace(s.lines[i])
	if searchMark.MatchString(line) {
		return s.readSearch(i)
	}
	if refit.IsEnvelopeStart(line) {
		return s.readEnvelope(i)
	}
	f, opens := opening(s.lines[i])
	switch {
	case !opens, s.opened > 2*maxBlocks:
		s.prose = append(s.prose, s.lines[i])
	case s.wrapped && line == f.mark:
		s.wrapped = false
	case slices.ContainsFunc(s.lines[i+1:min(i+4, len(s.lines))], startsEdit) && f.code == "" && !s.closesSoon(i):
		s.wrapped = true
		s.prose = append(s.prose, f.before+f.info)
	default:
		return s.readFenced(i, f)
	}
	return i + 1
}

// startsEdit reports whether a line opens a block that has marks of its own, and needs no fence.
func startsEdit(line string) bool {
	return searchMark.MatchString(strings.TrimSpace(line)) || refit.IsEnvelopeStart(line)
}

// closesSoon reports whether another fence comes between line i and the start of the next edit.
func (s *splitter) closesSoon(i int) bool {
	rest := s.lines[i+1:]
	return slices.ContainsFunc(rest[:slices.IndexFunc(rest, startsEdit)], func(line string) bool { return strings.Contains(line, "```") })
}

// A fence is the line that opens a block.
type fence struct {
	before, mark, tag string
	info              string // what else it says of the block
	code              string // that starts on the same line
}

func opening(line string) (f fence, ok bool) {
	if !strings.Contains(line, "```") && !strings.HasPrefix(strings.TrimSpace(line), "~~~") {
		return f, false
	}
	m := openingMark.FindStringSubmatch(strings.TrimRight(line, " \t\r"))
	f = fence{before: m[1], mark: m[2], tag: m[3], info: m[4]}
	startsLine := strings.TrimSpace(f.before) == ""
	switch closed := strings.Contains(f.info, f.mark[:3]); {
	case closed && (!startsLine || !strings.HasSuffix(f.info, f.mark)):
		return f, false // a few words in a sentence
	case closed, strings.Contains(f.info, "(") && !strings.HasSuffix(f.info, ")") && !strings.Contains(f.info, "`"):
		if languageOf(f.tag) == nil {
			f.tag, f.info = "", f.tag+f.info
		}
		f.code, f.info = strings.TrimSpace(f.info), ""
		return f, true
	}
	return f, startsLine || !strings.Contains(f.info, " ")
}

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
		first, s.lines[i] = i, f.code
	}
	code, next := s.body(first, f)
	// A fence in a list is indented, and its code with it.
	if margin := linetext.Indent(f.before); !slices.ContainsFunc(code, func(line string) bool { return line != "" && !strings.HasPrefix(line, margin) }) {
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
		inner := len(line)-len(rest) < len(f.mark) && s.longest[i] >= len(f.mark)
		switch {
		case startsEdit(line) && !quoted[i-first]:
			s.wrapped = true
			return code, i
		case !strings.Contains(line, short), quoted[i-first], inner && len(f.mark) > len(short):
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

// quotedFences marks the lines that lie in a string or a comment of the code that
// they start with. A fence there is part of the code.
func (s *splitter) quotedFences(lines []string, f fence) map[int]bool {
	var text strings.Builder
	for _, line := range lines {
		if text.Len()+len(line) > min(maxLexed, maxLexedInAll-s.lexed) {
			break
		}
		text.WriteString(line + "\n")
	}
	s.lexed += text.Len()
	languages, sure := lang.All(), false
	if named := languageOf(f.tag); named != nil {
		languages, sure = []*spec.Language{named}, true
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

// holdsFence reports whether a token of text has a fence in it that is its own.
// Unless the language is sure, a lone quote may be an apostrophe.
func holdsFence(t syntax.Token, text string, sure bool) bool {
	if !strings.Contains(t.Text, "```") && !strings.Contains(t.Text, "~~~") {
		return false
	}
	if t.Line == t.EndLine() {
		return t.Kind == syntax.Comment && strings.TrimSpace(text[strings.LastIndexByte(text[:t.Offset], '\n')+1:t.Offset]) == ""
	}
	start := strings.TrimLeftFunc(t.Text, unicode.IsLetter)
	closed := t.End() < len(text)
	return closed && (spec.Phrases{`"""`, `'''`, `/*`, `#"`, `##"`}.Start(start) || sure && strings.HasPrefix(start, `"`))
}

// readSearch takes the SEARCH/REPLACE block that starts at line i.
func (s *splitter) readSearch(i int) int {
	var search, code strings.Builder
	part, margin := &search, linetext.Indent(s.lines[i])
	for i++; i < len(s.lines); i++ {
		line := strings.TrimSpace(s.lines[i])
		if part == &search && dividerMark.MatchString(line) && linetext.Indent(s.lines[i]) == margin {
			part = &code
			continue
		}
		if replaceMark.MatchString(line) {
			s.wrapped = s.wrapped && !strings.HasSuffix(line, "```")
			break
		}
		part.WriteString(strings.TrimPrefix(s.lines[i], margin) + "\n")
	}
	replacement := code.String()
	if i == len(s.lines) { // its last mark is missing
		replacement, _, _ = strings.Cut(strings.TrimRight(replacement, "\n")+"\n", "```")
	}
	if part == &code {
		s.add(Block{Code: replacement, Search: new(search.String())})
	}
	return i + 1
}

// readEnvelope takes the envelope that starts at line i. A fence ends one that lacks its last line.
func (s *splitter) readEnvelope(i int) int {
	var code strings.Builder
	margin := linetext.Indent(s.lines[i])
	for ; i < len(s.lines); i++ {
		line := strings.TrimPrefix(s.lines[i], margin)
		if strings.HasPrefix(line, "```") {
			break
		}
		if strings.HasPrefix(line, refit.EnvelopeEnd) {
			s.wrapped = s.wrapped && !strings.HasSuffix(line, "```")
			i++
			break
		}
		code.WriteString(line + "\n")
	}
	s.add(Block{Code: code.String() + refit.EnvelopeEnd + "\n"})
	return i
}

func (s *splitter) add(b Block) {
	b.Lead = strings.TrimSpace(strings.Join(s.prose[s.since:], "\n"))
	b.Label = strings.TrimSpace(b.Lead[strings.LastIndexByte(b.Lead, '\n')+1:] + " " + b.Label)
	// The edits of one file often share its name.
	if n := len(s.blocks); b.Label == "" && b.Search != nil && n > 0 {
		b.Label = s.blocks[n-1].Label
	}
	s.blocks, s.since = append(s.blocks, b), len(s.prose)
}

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
		if n > 0 && (hasHunk || isFunction(code)) {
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
	first, _ := utf8.DecodeRuneInString(line)
	switch {
	case spec.Phrases{"**", "<code", "</code", "<pre", "</pre"}.Start(line):
		return true
	case !unicode.IsLetter(first) && !unicode.IsDigit(first) && first != '`':
		return false
	case !strings.ContainsAny(line, " .:!"), spec.Phrases{"{", "}", ";", "(", "[", ",", "::", "*", "&", ">"}.End(line), strings.Contains(line, " = ") && !strings.Contains(line, "`"):
		return false
	case strings.Contains(line, "(") && i+1 < len(lines) && strings.TrimSpace(lines[i+1]) == "{":
		return false
	}
	opensBody := i+1 < len(lines) && linetext.Indent(lines[i+1]) != ""
	return !unicode.IsLower(first) || spec.Phrases{".", ":", "!", "?"}.End(line) && !opensBody
}

func isFunction(code string) bool {
	return strings.Contains(code, "(") && slices.ContainsFunc(lang.All(), func(l *spec.Language) bool {
		funcs := syntax.Parse(&l.Grammar, "", code).Funcs
		return slices.ContainsFunc(funcs, func(fn syntax.Func) bool { return fn.Node.Kid(syntax.Body).Size() > 1 })
	})
}
