package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"countersign/internal/cli"
	"countersign/internal/safetext"
)

// Interactive reports whether there is a person to ask.
func (c *Console) Interactive() bool {
	return cli.IsTerminal(c.streams.In) && cli.IsTerminal(c.streams.Err)
}

// ReadLine returns the user's next message, or io.EOF. On a terminal it can be
// edited, completed with Tab, recalled from the history in the file at historyPath, or pasted as
// several lines; Ctrl-C drops it and gives context.Canceled.
func (c *Console) ReadLine(ctx context.Context, historyPath string, complete Completer) (string, error) {
	if !c.Interactive() {
		return await(ctx, func() (string, error) {
			line, err := c.keys.in.ReadString('\n')
			if line != "" {
				err = nil
			}
			return line, err
		})
	}
	if c.history == nil {
		c.history = loadHistory(historyPath)
	}
	return c.edit(ctx, c.paint(bold, "> "), c.history, complete)
}

// Confirm shows detail and asks a question. Without a person the answer is no.
func (c *Console) Confirm(ctx context.Context, detail, question string) (bool, error) {
	if !c.Interactive() {
		return false, nil
	}
	c.print(c.streams.Err, safetext.Block(detail))
	// The lock keeps a spinner off the question.
	c.mu.Lock()
	defer c.mu.Unlock()
	line, err := c.edit(ctx, safetext.Line(question)+" [y/N] ", &history{}, nil)
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	line = strings.ToLower(strings.TrimSpace(line))
	return line == "y" || line == "yes", err
}

func (c *Console) edit(ctx context.Context, prompt string, past *history, complete Completer) (string, error) {
	if !c.animate {
		fmt.Fprint(c.streams.Err, prompt)
		return await(ctx, func() (string, error) { return c.keys.in.ReadString('\n') })
	}
	fd := int(c.streams.In.(*os.File).Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer term.Restore(fd, before) //nolint:errcheck // the terminal is gone, so its mode does not matter
	t := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{c.keys, c.streams.Err}, prompt)
	t.History = past
	t.AutoCompleteCallback = onTab(t, complete)
	if width := cli.Width(c.streams.Err); width > 0 {
		t.SetSize(width, 24) //nolint:errcheck // it fails only in redrawing, and nothing is drawn yet
	}
	t.SetBracketedPasteMode(true)
	defer t.SetBracketedPasteMode(false)
	line, err := await(ctx, t.ReadLine)
	if err != nil {
		fmt.Fprint(c.streams.Err, "\r\n")
		return "", err
	}
	return c.keys.expand(line), nil
}

// await returns what read does, unless ctx ends first. A read cannot be
// cancelled, so the program must not read the stream again after that.
func await(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
