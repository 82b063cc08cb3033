// Package console is all that agent shows and asks: steps and a spinner on
// stderr, answers on stdout, or one JSON event a line.
//
// Every text that passes through it is made safe for a terminal first.
package console

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"countersign/internal/cli"
	"countersign/internal/safetext"
)

const (
	dim    = "\x1b[2m"
	bold   = "\x1b[1m"
	red    = "\x1b[31m"
	green  = "\x1b[32m"
	yellow = "\x1b[33m"
	cyan   = "\x1b[36m"
	reset  = "\x1b[0m"
)

// A Console is safe for concurrent output. One goroutine at a time may ask.
type Console struct {
	streams cli.Streams
	json    bool
	animate bool
	colour  bool // on stderr

	keys    *keys
	history *history

	mu     sync.Mutex
	wait   *Wait // the innermost one
	drawn  bool  // the spinner is on the screen
	answer *answer
}

// New returns a console on the streams. With asJSON, stdout gets only events.
func New(streams cli.Streams, asJSON bool) *Console {
	return &Console{
		streams: streams, json: asJSON,
		animate: cli.Escapes(streams.Err), colour: cli.Colour(streams.Err),
		keys: &keys{in: bufio.NewReader(streams.In)},
	}
}

// Step shows one thing done, as a short line such as "read    a.txt:1-5".
func (c *Console) Step(kind, text string) {
	text, _, _ = strings.Cut(text, "\n")
	if c.Event("step", map[string]any{"kind": kind, "text": text}) {
		return
	}
	c.print(c.streams.Err, c.paint(dim, fmt.Sprintf("%-7s", kind))+" "+c.hang(text)+"\n")
}

// Notice tells the user something that they should know. It is on stderr even
// when events are printed.
func (c *Console) Notice(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	c.Event("notice", map[string]any{"text": text})
	c.print(c.streams.Err, c.paint(yellow, "note   ")+" "+c.hang(text)+"\n")
}

// hang breaks the text of a step at spaces, to stand beside its label on a terminal.
func (c *Console) hang(text string) string {
	const margin, narrowest = 8, 40
	text = safetext.Line(text)
	width := cli.Width(c.streams.Err)
	if width < narrowest {
		return text
	}
	var out strings.Builder
	column := margin
	for i, word := range strings.Split(text, " ") {
		switch size := utf8.RuneCountInString(word); {
		case i == 0:
			column += size
		case column+1+size < width:
			out.WriteByte(' ')
			column += 1 + size
		default:
			out.WriteString("\n" + strings.Repeat(" ", margin))
			column = margin + size
		}
		out.WriteString(word)
	}
	return out.String()
}

// Say prints a result on stdout, unless events are printed there.
func (c *Console) Say(format string, args ...any) {
	if !c.json {
		c.print(c.streams.Out, safetext.Block(fmt.Sprintf(format, args...))+"\n")
	}
}

// Diff prints a unified diff on stdout, or as a text event.
func (c *Console) Diff(text string) {
	if c.Event("text", map[string]any{"text": text}) {
		return
	}
	var out strings.Builder
	for line := range strings.Lines(safetext.Block(text)) {
		if style := map[byte]string{'-': red, '+': green, '@': cyan}[line[0]]; style != "" && cli.Colour(c.streams.Out) {
			line = style + strings.TrimSuffix(line, "\n") + reset + "\n"
		}
		out.WriteString(line)
	}
	c.print(c.streams.Out, out.String())
}

// Event prints one event, if events are wanted, and reports whether they are. fields
// is a map or a struct.
func (c *Console) Event(name string, fields any) bool {
	if !c.json {
		return false
	}
	rest, err := json.Marshal(fields)
	if err != nil {
		panic(err) // the callers' fields are plain values
	}
	c.print(c.streams.Out, fmt.Sprintf("{\"event\":%q,%s\n", name, safetext.JSON(rest[1:])))
	return true
}

func (c *Console) print(w io.Writer, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	c.endAnswer()
	io.WriteString(w, text) //nolint:errcheck // cli.Run reports a failure of stdout, and one of stderr has nowhere to go
}

func (c *Console) paint(style, text string) string {
	if !c.colour {
		return text
	}
	return style + text + reset
}
