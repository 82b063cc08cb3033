package console

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"countersign/internal/cli"
	"countersign/internal/safetext"
)

// maxHeld is the most bytes of one word, or one gap, that wait to be printed.
const maxHeld = 200

// An answer lays out a model's text as it streams. On a terminal it wraps prose
// between words and sets code apart. Elsewhere it changes nothing.
type answer struct {
	out    io.Writer
	width  int // 0 where there is no terminal
	colour bool

	gap, word string // not yet printed
	column    int
	inCode    bool
	fenceLine bool
}

func (c *Console) drawWords(text string) {
	if c.json {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	if c.answer == nil {
		c.answer = &answer{out: c.streams.Out, width: cli.Width(c.streams.Out), colour: cli.Colour(c.streams.Out)}
	}
	for _, r := range safetext.Block(strings.ReplaceAll(text, "\r\n", "\n")) {
		c.answer.add(r)
	}
}

// endWords finishes the answer, whose whole text is given for the event.
func (c *Console) endWords(whole string) {
	if whole == "" || !c.Event("text", map[string]any{"text": whole}) {
		c.print(c.streams.Out, "")
	}
}

func (c *Console) endAnswer() {
	if a := c.answer; a != nil {
		a.flush()
		if a.column > 0 {
			fmt.Fprintln(a.out)
		}
		c.answer = nil
	}
}

func (a *answer) add(r rune) {
	switch r {
	case '\n':
		a.flush()
		fmt.Fprintln(a.out)
		a.gap = ""
		a.column = 0
		a.fenceLine = false
	case ' ', '\t':
		a.flush()
		a.gap += string(r)
		if len(a.gap) > maxHeld {
			fmt.Fprint(a.out, a.gap)
			a.column += len(a.gap)
			a.gap = ""
		}
	default:
		// Some scripts have no spaces to wait for.
		a.word += string(r)
		if len(a.word) > maxHeld {
			a.flush()
		}
	}
}

// mustWrap reports whether a word of this size has to start a new line.
func (a *answer) mustWrap(size int) bool {
	wrapsText := a.width > 0 && !a.inCode
	isBetweenWords := a.column > 0 && a.gap != ""
	if !wrapsText || !isBetweenWords {
		return false
	}
	return a.column+len(a.gap)+size >= a.width
}

// flush prints the word that has been held back, with the gap before it.
func (a *answer) flush() {
	if a.word == "" {
		return
	}
	if a.column == 0 && strings.HasPrefix(a.word, "```") {
		a.inCode = !a.inCode
		a.fenceLine = true
	}
	size := utf8.RuneCountInString(a.word)
	if a.mustWrap(size) {
		fmt.Fprintln(a.out)
		a.gap = ""
		a.column = 0
	}
	switch {
	case a.colour && a.fenceLine:
		a.word = dim + a.word + reset
	case a.colour && a.inCode:
		a.word = cyan + a.word + reset
	}
	fmt.Fprint(a.out, a.gap, a.word)
	a.column += len(a.gap) + size
	a.gap = ""
	a.word = ""
}

func (c *Console) drawText(text string) {
	if !c.Event("text", map[string]any{"text": strings.TrimSpace(text)}) {
		c.Say("%s", text)
	}
}
