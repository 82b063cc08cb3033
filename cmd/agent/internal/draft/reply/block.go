package reply

import (
	"regexp"
	"slices"
	"strings"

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

	isInWords bool // it comes from a sentence, so Search may be only a part of a line
}

func (b Block) isEnvelope() bool {
	return b.Search == nil && strings.HasPrefix(b.Code, refit.EnvelopeStart)
}

// isEdit reports whether the block says what it replaces.
func (b Block) isEdit() bool {
	hasOwnMarks := b.Search != nil || b.isEnvelope()
	return hasOwnMarks || readsAsDiff(b)
}

var (
	searchMark  = regexp.MustCompile(`^(<{4,}|-{4,}) ?(SEARCH|ORIGINAL)\b`)
	dividerMark = regexp.MustCompile(`^={4,}$`)
	replaceMark = regexp.MustCompile(`^(>{4,}|\+{4,}|={4,}) ?(REPLACE|UPDATED)\b|^>{7}$`)
	// A line that opens a fence. The groups are the text before it, the fence, its tag and the rest.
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
	// These two counts bound the work on a reply that makes no sense.
	opened int // fences
	lexed  int // bytes
}

// Blocks splits a whole reply into its blocks of code and the prose round them.
// Fences may be nested, unequal, unclosed or missing.
func Blocks(reply string) (blocks []Block, prose string) {
	s := splitter{lines: strings.Split(strings.ReplaceAll(reply, "\r\n", "\n"), "\n")}
	s.longest = make([]int, len(s.lines)+1)
	for i, line := range slices.Backward(s.lines) {
		s.longest[i] = s.longest[i+1]
		line = strings.TrimSpace(line)
		if strings.Trim(line, "`~") == "" {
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
	case f.code == "" && s.wrapsEdit(i):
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

// wrapsEdit reports whether the fence at line i only wraps an edit, which starts within a few lines.
func (s *splitter) wrapsEdit(i int) bool {
	const near = 3
	next := s.lines[i+1 : min(i+1+near, len(s.lines))]
	edit := slices.IndexFunc(next, startsEdit)
	hasFence := func(line string) bool { return strings.Contains(line, "```") }
	return edit >= 0 && !slices.ContainsFunc(next[:edit], hasFence)
}

// readSearch takes the SEARCH/REPLACE block that starts at line i.
func (s *splitter) readSearch(i int) int {
	var search, code strings.Builder
	part := &search
	margin := linetext.Indent(s.lines[i])
	for i++; i < len(s.lines); i++ {
		line := strings.TrimSpace(s.lines[i])
		isDivider := dividerMark.MatchString(line) && linetext.Indent(s.lines[i]) == margin
		if part == &search && isDivider {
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
	if i == len(s.lines) { // The closing mark is missing.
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
	if b.Search == nil {
		b.Code = withoutLineNumbers(b.Code)
	}
	b.Lead = strings.TrimSpace(strings.Join(s.prose[s.since:], "\n"))
	b.Label = strings.TrimSpace(b.Lead[strings.LastIndexByte(b.Lead, '\n')+1:] + " " + b.Label)
	// The edits of one file often share its name.
	lacksLabel := b.Label == "" && b.Search != nil
	if n := len(s.blocks); lacksLabel && n > 0 {
		b.Label = s.blocks[n-1].Label
	}
	s.blocks = append(s.blocks, b)
	s.since = len(s.prose)
}
