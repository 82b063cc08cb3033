package line

import (
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/syntax"
	"countersign/internal/safetext"
)

// maxSwap is how many tokens a departure may span and still be tried by itself.
const maxSwap = 4

// A line is one of a file, with the prompt that leads up to it.
type line struct {
	file   *syntax.File
	number int
	above  string
	indent string
	start  int            // its offset
	tokens []syntax.Token // never none
}

// lead is the indentation but for its last character. A model's token for a word
// takes in the space before it, so a prompt that ends in that space misleads it.
func (l *line) lead() string { return allButLast(l.indent) }

func allButLast(indent string) string { return indent[:max(len(indent)-1, 0)] }

// step returns one level of the file's indentation.
func (l *line) step() string {
	for i := range l.file.Len() {
		if l.file.StartsLine(i) && l.file.Indent(i) != "" {
			return l.file.Indent(i)
		}
	}
	return "    "
}

// upTo returns the line's first n tokens, as they are written.
func (l *line) upTo(n int) string { return l.file.Text[l.tokens[0].Offset:l.tokens[n-1].End()] }

func (l *line) tokenize(text string) []syntax.Token {
	code, _ := syntax.Tokenize(l.file.Grammar, l.file.Path, text)
	tokens := make([]syntax.Token, code.Len())
	for i := range tokens {
		tokens[i] = code.At(i)
	}
	return tokens
}

// agreement returns how many tokens a written line shares with the file's line, from their start.
func (l *line) agreement(written string) int {
	theirs := l.tokenize(written)
	n := 0
	for n < min(len(theirs), len(l.tokens)) && same(theirs[n], l.tokens[n]) {
		n++
	}
	return n
}

// same takes no account of the kind of quotes.
func same(a, b syntax.Token) bool {
	return strings.ReplaceAll(a.Text, "'", `"`) == strings.ReplaceAll(b.Text, "'", `"`)
}

// isNew reports whether a written line is code, and other than the file's.
func (l *line) isNew(written string) bool {
	theirs := l.tokenize(written)
	return len(theirs) > 0 && !slices.EqualFunc(theirs, l.tokens, same)
}

func (l *line) opensBlock(written string) bool { return l.opens(l.tokenize(written)) }

func (l *line) opens(tokens []syntax.Token) bool {
	opener := "{"
	if l.file.Grammar.Indented {
		opener = ":"
	}
	return len(tokens) > 0 && tokens[len(tokens)-1].Text == opener
}

// isInside reports whether text is indented further than the line.
func (l *line) isInside(text string) bool {
	return len(text)-len(strings.TrimLeft(text, " \t")) > len(l.indent)
}

// depth returns how many more brackets the tokens open than they close.
func depth(tokens []syntax.Token) (n int) {
	for _, token := range tokens {
		switch token.Text {
		case "(", "[", "{":
			n++
		case ")", "]", "}":
			n--
		}
	}
	return n
}

// replacements returns the edits that put a written line in place of the file's:
// its first departure alone, which changes least, and the whole of it.
func (l *line) replacements(written string) (edits []Edit) {
	if !l.isNew(written) {
		return nil
	}
	theirs := l.tokenize(written)
	add := func(code string, doubtful bool) {
		tokens := l.tokenize(code)
		keepsShape := depth(tokens) == depth(l.tokens) && l.opens(tokens) == l.opens(l.tokens)
		if l.isNew(code) && keepsShape {
			edits = append(edits, l.replacement(code, doubtful))
		}
	}
	if i, j, meet := l.meeting(theirs, l.agreement(written)); meet {
		// One token in common, such as a bracket, may be chance.
		staysOn := l.agreesAt(i+1, theirs, j+1)
		add(written[theirs[0].Offset:theirs[j].Offset]+l.file.Text[l.tokens[i].Offset:l.end()], !staysOn)
	}
	add(written[theirs[0].Offset:theirs[len(theirs)-1].End()], false)
	return edits
}

// agreesAt reports whether token i of the file's line and token j of a written one exist, and are the same.
func (l *line) agreesAt(i int, theirs []syntax.Token, j int) bool {
	bothExist := i < len(l.tokens) && j < len(theirs)
	return bothExist && same(l.tokens[i], theirs[j])
}

// meeting returns the tokens, of the file's line and of a written one, at which they
// agree again after departing, if that is soon.
func (l *line) meeting(theirs []syntax.Token, departure int) (i, j int, meet bool) {
	for span := 1; span <= 2*maxSwap; span++ {
		for dropped := max(0, span-maxSwap); dropped <= min(span, maxSwap); dropped++ {
			i, j = departure+dropped, departure+span-dropped
			if j > 0 && l.agreesAt(i, theirs, j) {
				return i, j, true
			}
		}
	}
	return 0, 0, false
}

// insertion returns the edit that puts a statement above the line, if it can stand there.
func (l *line) insertion(statement string) []Edit {
	tokens := l.tokenize(statement)
	switch {
	case depth(tokens) != 0, l.opens(tokens), !strings.HasPrefix(statement, l.indent):
		return nil
	case l.isSkippedBy(statement, tokens[0]), l.overwrites(statement):
		return nil
	}
	return []Edit{l.edit(l.start, l.start, statement+"\n", "above it goes")}
}

// isSkippedBy reports whether a statement above the line would always jump past it.
func (l *line) isSkippedBy(statement string, first syntax.Token) bool {
	// The line may close a block, as "}" does, and a jump may well be that block's last statement.
	sameBlock := !l.isInside(statement) && depth(l.tokens[:1]) == 0
	return l.file.Grammar.Jumps.Has(first.Text) && sameBlock
}

// overwrites reports whether the line assigns to the name that a statement has just assigned to.
func (l *line) overwrites(statement string) bool {
	if strings.Contains(statement, "\n") || l.agreement(statement) < 2 {
		return false
	}
	return depth(l.tokens) == 0 && l.tokens[1].Text == "="
}

// end is the offset past the line's code.
func (l *line) end() int { return l.tokens[len(l.tokens)-1].End() }

func (l *line) replacement(code string, doubtful bool) Edit {
	edit := l.edit(l.tokens[0].Offset, l.end(), code, "it becomes")
	edit.doubtful = doubtful
	return edit
}

func (l *line) edit(from, to int, code, how string) Edit {
	quoted := safetext.Cut(strings.Join(strings.Fields(code), " "), 100)
	return Edit{
		Path: l.file.Path, Line: l.number, Before: l.file.Text,
		Text:    l.file.Text[:from] + code + l.file.Text[to:],
		Summary: fmt.Sprintf("%s `%s`", how, quoted),
	}
}
