package worker

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"

	"countersign/cmd/agent/internal/run/sandbox"
)

const maxResultBytes = 1 << 20

// ErrGone means that a worker has ended, or was ended for its silence.
var ErrGone = errors.New("the worker gave no answer")

// A Plan says how to start a worker, and how to treat it.
type Plan struct {
	Job sandbox.Job
	// LeavesOut are the groups of tests that the worker cannot run.
	LeavesOut []string
	// Builds says that the worker compiles all the edits of a request together, and
	// uses every core itself.
	Builds bool
	// AtOnce is how many edits are worth sending together, if more than one.
	AtOnce int
	// Alone says that a second worker would cost more than it gains.
	Alone bool
	// BlocksOthers says that no other run can start while the worker lives, as they share a service.
	BlocksOthers bool
	// LeastTime is the shortest limit that a quick test is sure to keep.
	LeastTime time.Duration
	// Grace is how long an answer may take, beyond the time of the tests.
	Grace time.Duration
}

// A Process is a worker that has been started. It is not safe for concurrent use.
type Process struct {
	requests *os.File
	results  chan Result // closed when the job has ended
	stop     context.CancelFunc
}

// Start starts a worker by passing its job to run. The worker lives until ctx ends, or Close is called.
func Start(ctx context.Context, job sandbox.Job, run func(context.Context, sandbox.Job) (sandbox.Result, error)) (*Process, error) {
	input, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	p := &Process{requests: requests, results: make(chan Result), stop: stop}
	printed, output := io.Pipe()
	job.Input = input
	job.Stdout = output
	go func() {
		_, _ = run(ctx, job) // whatever went wrong, a fresh run meets it too, and reports it
		input.Close()
		output.Close()
	}()
	go p.read(printed)
	return p, nil
}

func (p *Process) read(printed io.Reader) {
	defer close(p.results)
	lines := bufio.NewReaderSize(printed, maxResultBytes)
	for {
		line, err := lines.ReadSlice('\n')
		var result Result
		if text, marked := bytes.CutPrefix(line, []byte(mark)); marked && json.Unmarshal(text, &result) == nil {
			p.results <- result
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

// Ask returns the results that came, each within the wait. If that is not all of
// them, the error is ErrGone or the context's, and the process must be closed.
func (p *Process) Ask(ctx context.Context, req Request, wait time.Duration) (results []Result, err error) {
	line, err := json.Marshal(req)
	if err != nil {
		return nil, err
	}
	// A worker that is stuck does not read, and one that has gone shows that by its silence.
	go func() { _, _ = p.requests.Write(append(line, '\n')) }()
	for range req.Edits {
		select {
		case result, open := <-p.results:
			incomplete := result.State == Ran && len(result.Checks) != len(req.Tests)
			if !open || incomplete {
				return results, ErrGone
			}
			results = append(results, result)
		case <-time.After(wait):
			return results, ErrGone
		case <-ctx.Done():
			return results, ctx.Err()
		}
	}
	return results, nil
}

// Close ends the worker, and waits until it has gone.
func (p *Process) Close() {
	p.stop()
	for range p.results { //nolint:revive // late results are dropped
	}
	p.requests.Close()
}
