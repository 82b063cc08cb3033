package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
)

// An output is standard output that remembers a failed write, so that no caller
// can lose one.
type output struct {
	io.Writer

	mu      sync.Mutex
	failure error
	stop    context.CancelFunc // ends the run
}

func (o *output) Write(data []byte) (int, error) {
	// Nothing is written after a failure, since output with a gap in it could look
	// complete.
	if err := OutputError(o); err != nil {
		return 0, err
	}
	n, err := o.Writer.Write(data)
	if err == nil {
		return n, nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.failure = fmt.Errorf("cannot write to standard output: %w", err)
	if o.stop != nil {
		o.stop()
	}
	return n, o.failure
}

// OutputError returns the error of the first failed write to w, or nil. w is the Out
// of streams that NewStreams made.
func OutputError(w io.Writer) error {
	o, ok := w.(*output)
	if !ok {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.failure
}

// watchOutput runs work. If a write to w fails, it cancels work and returns that
// failure.
func watchOutput(ctx context.Context, w io.Writer, work func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if o, ok := w.(*output); ok {
		o.stop = stop
	}
	err := work(ctx)
	failure := OutputError(w)
	if failure == nil {
		return err
	}
	exit, isExit := errors.AsType[*Exit](err)
	hasOwnHint := isExit && exit.Hint != ""
	if hasOwnHint && !errors.Is(err, context.Canceled) {
		return err
	}
	return &Exit{Code: NotAchieved, Err: failure, Hint: "the output is incomplete; make room for it or send it elsewhere, and run this again"}
}
