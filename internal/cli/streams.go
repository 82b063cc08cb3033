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
func System() Streams { return NewStreams(os.Stdin, os.Stdout, os.Stderr) }

// NewStreams returns streams on which Run notices a failed write to out.
func NewStreams(in io.Reader, out, errs io.Writer) Streams {
	return Streams{In: in, Out: &output{Writer: out}, Err: errs}
}

func fileOf(stream any) (*os.File, bool) {
	if o, ok := stream.(*output); ok {
		stream = o.Writer
	}
	f, ok := stream.(*os.File)
	return f, ok
}

// IsTerminal reports whether stream is a terminal.
func IsTerminal(stream any) bool {
	f, ok := fileOf(stream)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Escapes reports whether w is a terminal that obeys escape sequences.
func Escapes(w io.Writer) bool {
	f, ok := fileOf(w)
	if !ok || !IsTerminal(f) {
		return false
	}
	return os.Getenv("TERM") != "dumb" && enableEscapes(f)
}

// Colour reports whether output to w may be coloured.
func Colour(w io.Writer) bool { return os.Getenv("NO_COLOR") == "" && Escapes(w) }

// Width returns the number of columns of the terminal w, or 0 if it is not one.
func Width(w io.Writer) int {
	if f, ok := fileOf(w); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil {
			return width
		}
	}
	return 0
}
