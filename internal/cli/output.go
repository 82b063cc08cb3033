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
	// What came after a gap would pass for the whole.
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

// OutputError returns the failure of a write to w, the Out of NewStreams, or nil.
func OutputError(w io.Writer) error {
	o, ok := w.(*output)
	if !ok {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.failure
}

// watchOutput runs work, which a failed write to w stops and turns into an error.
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
	if exit, ok := errors.AsType[*Exit](err); ok && exit.Hint != "" && !errors.Is(err, context.Canceled) {
		return err // it has a cause and a cure of its own
	}
	return &Exit{Code: NotAchieved, Err: failure, Hint: "the output is incomplete; make room for it or send it elsewhere, and run this again"}
}
