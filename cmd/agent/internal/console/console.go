// Package console is all that agent shows and asks. It draws the stream of progress: as
// steps and a spinner on stderr with answers on stdout, or as one JSON object a line.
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

	"countersign/cmd/agent/internal/progress"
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
	// Stream takes the events that the console draws.
	progress.Stream

	streams cli.Streams
	json    bool
	animate bool
	colour  bool // on stderr

	keys    *keys
	history *history

	mu       sync.Mutex
	spinners []*spinner // the innermost last
	drawn    bool       // the spinner is on the screen
	answer   *answer
}

// New returns a console on the streams. With asJSON, stdout gets only events.
func New(streams cli.Streams, asJSON bool) *Console {
	c := &Console{
		streams: streams, json: asJSON,
		animate: cli.Escapes(streams.Err), colour: cli.Colour(streams.Err),
		keys: &keys{in: bufio.NewReader(streams.In)},
	}
	c.Stream = c.draw
	return c
}

func (c *Console) draw(event progress.Event) {
	switch e := event.(type) {
	case progress.Step:
		c.drawStep(e.Kind, e.Text, map[string]any{})
	case progress.Cause:
		c.drawStep("cause", e.Text, map[string]any{"cause": e.Kind})
	case progress.Notice:
		c.drawNotice(e.Text)
	case progress.Heading:
		c.Say("%s", e.Text)
	case progress.Text:
		c.drawText(e.Text)
	case progress.Words:
		c.drawWords(e.Text)
	case progress.Answer:
		c.endWords(e.Text)
	case progress.Began:
		c.beginWait(e.Wait)
	case progress.Advanced:
		c.advanceWait(e)
	case progress.Ended:
		c.endWait(e.Wait)
	}
}

func (c *Console) drawStep(kind, text string, fields map[string]any) {
	text, _, _ = strings.Cut(text, "\n")
	fields["kind"] = kind
	fields["text"] = text
	if c.Event("step", fields) {
		return
	}
	c.print(c.streams.Err, c.paint(dim, fmt.Sprintf("%-7s", kind))+" "+c.hang(text)+"\n")
}

// drawNotice writes to stderr even when events are printed.
func (c *Console) drawNotice(text string) {
	c.Event("notice", map[string]any{"text": text})
	c.print(c.streams.Err, c.paint(yellow, "note   ")+" "+c.hang(text)+"\n")
}

// hang wraps the text of a step on a terminal, and indents its further lines past the label.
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
