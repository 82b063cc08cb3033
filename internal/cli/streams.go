package cli

import (
	"io"
	"os"

	"golang.org/x/term"
)

// Streams are a program's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// System returns the process's own streams.
func System() Streams { return Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr} }

// IsTerminal reports whether stream is a terminal.
func IsTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Escapes reports whether w is a terminal that obeys escape sequences.
func Escapes(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && IsTerminal(f) && os.Getenv("TERM") != "dumb" && enableEscapes(f)
}

// Colour reports whether output to w may be coloured.
func Colour(w io.Writer) bool { return os.Getenv("NO_COLOR") == "" && Escapes(w) }

// Width returns the number of columns of the terminal w, or 0 if it is not one.
func Width(w io.Writer) int {
	if f, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil {
			return width
		}
	}
	return 0
}
