package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"countersign/internal/cli"
)

// readPiped returns the start and the end of what is piped in, however long it is.
// Only a pipe or a file counts: other input may never end.
func (s *session) readPiped(ctx context.Context) (string, error) {
	if f, ok := s.streams.In.(*os.File); ok {
		if info, err := f.Stat(); err != nil || info.Mode()&(fs.ModeDevice|fs.ModeSocket) != 0 {
			return "", nil //nolint:nilerr // input that is closed is no input
		}
	}
	return s.readInput(ctx)
}

func (s *session) readInput(ctx context.Context) (string, error) {
	if !cli.IsTerminal(s.streams.In) {
		slow := time.AfterFunc(3*time.Second, func() { s.console.Notice("waiting for the end of the piped input") })
		defer slow.Stop()
		defer s.console.Wait("reading the piped input").Done()
	}
	kept := &window{}
	done := make(chan error, 1)
	go func() {
		_, err := io.Copy(kept, transform.NewReader(s.streams.In, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if err != nil {
			return "", fmt.Errorf("cannot read the piped input: %w", err)
		}
	}
	// The window may have cut a character in two.
	return strings.ToValidUTF8(strings.ReplaceAll(string(*kept), "\r\n", "\n"), ""), nil
}

// windowSide is more bytes than any result has characters.
const windowSide = 128 << 10

// A window keeps the first and the last bytes written to it.
type window []byte

func (w *window) Write(p []byte) (int, error) {
	*w = append(*w, p...)
	if len(*w) > 3*windowSide {
		*w = append((*w)[:windowSide], (*w)[len(*w)-windowSide:]...)
	}
	return len(p), nil
}

// ends cuts the middle out of text. It keeps more of the end, where a test run
// sums up.
func ends(text string, limit int) string {
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	return string(runes[:limit/4]) + "\n[cut]\n" + string(runes[len(runes)-limit*3/4:])
}
