package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"countersign/internal/safetext"
)

// The exit codes.
const (
	Done        = 0
	NotAchieved = 1 // also: nothing to do
	Usage       = 2 // wrong usage or config
	Refused     = 3 // stale, mismatched, corrupt or unsafe
	Missing     = 4 // no model server, model or test program
	Interrupted = 130
)

// An Exit ends the program with a code. One without Err prints nothing.
type Exit struct {
	Code int
	Err  error
	Hint string // the next step
}

func (e *Exit) Error() string {
	if e.Err == nil {
		return fmt.Sprintf("exit status %d", e.Code)
	}
	return e.Err.Error()
}

func (e *Exit) Unwrap() error { return e.Err }

// Report prints err as the named program's error, and returns the exit code.
func Report(w io.Writer, program string, err error) int {
	exit, ok := errors.AsType[*Exit](err)
	switch {
	case err == nil:
		return Done
	case errors.Is(err, context.Canceled):
		fmt.Fprintf(w, "%s: interrupted\n", program)
		return Interrupted
	case !ok:
		exit = &Exit{Code: NotAchieved, Err: err}
	}
	// The indent keeps quoted text from passing for a line of the program's own.
	say := func(label, text string) {
		fmt.Fprintf(w, "%s: %s: %s\n", program, label, strings.ReplaceAll(safetext.Block(text), "\n", "\n    | "))
	}
	if exit.Err != nil {
		say("error", exit.Err.Error())
	}
	if exit.Hint != "" {
		say("hint", exit.Hint)
	}
	return exit.Code
}
