package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"countersign/cmd/agent/internal/run/sandbox"
)

// longWait is never reached by a test that passes.
const longWait = time.Minute

type handler = func(req Request, reply func(Result)) error

// serving starts a worker in this process. Its tests print noise before each request.
func serving(t *testing.T, noise string, handle handler) *Process {
	t.Helper()
	p, err := Start(t.Context(), sandbox.Job{}, func(ctx context.Context, job sandbox.Job) (sandbox.Result, error) {
		defer context.AfterFunc(ctx, func() { job.Input.Close() })()
		return sandbox.Result{}, Serve(job.Input, job.Stdout, func(req Request, reply func(Result)) error {
			fmt.Fprint(job.Stdout, noise)
			return handle(req, reply)
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func request(paths ...string) Request {
	req := Request{Tests: []Test{{Name: "only"}}}
	for _, path := range paths {
		req.Edits = append(req.Edits, Edit{Path: path})
	}
	return req
}

// echoPaths answers each edit with its path as the message.
func echoPaths(req Request, reply func(Result)) error {
	for _, edit := range req.Edits {
		reply(Result{State: Ran, Checks: []Check{{Message: edit.Path}}})
	}
	return nil
}

func messages(results []Result) (all []string) {
	for _, result := range results {
		all = append(all, result.Checks[0].Message)
	}
	return all
}

func TestResultsComeInOrderAmongOtherOutput(t *testing.T) {
	for name, noise := range map[string]string{
		"none":            "",
		"unmarked result": `{"state":"slow"}` + "\n",
		"broken result":   mark + "{\n",
		"no line end":     "...",
		"very long line":  strings.Repeat("x", 2*maxResultBytes),
	} {
		p := serving(t, noise, echoPaths)
		for _, paths := range [][]string{{"a", "b", "c"}, {"d"}} {
			results, err := p.Ask(t.Context(), request(paths...), longWait)
			if err != nil || !slices.Equal(messages(results), paths) {
				t.Errorf("%s: got %v, %v", name, results, err)
			}
		}
	}
}

func TestAWorkerThatEndsKeepsItsEarlierResults(t *testing.T) {
	p := serving(t, "", func(_ Request, reply func(Result)) error {
		return errors.Join(echoPaths(request("a"), reply), io.ErrClosedPipe)
	})
	results, err := p.Ask(t.Context(), request("a", "b"), longWait)
	if !errors.Is(err, ErrGone) || !slices.Equal(messages(results), []string{"a"}) {
		t.Errorf("got %v, %v", results, err)
	}
}

func TestAResultMustHaveACheckForEachTest(t *testing.T) {
	for state, want := range map[State]error{Ran: ErrGone, Unbuilt: nil} {
		p := serving(t, "", func(_ Request, reply func(Result)) error {
			reply(Result{State: state})
			return nil
		})
		if _, err := p.Ask(t.Context(), request("a"), longWait); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", state, err, want)
		}
	}
}

func TestAskGivesUpOnASilentWorker(t *testing.T) {
	p := serving(t, "", func(Request, func(Result)) error { return nil })
	if _, err := p.Ask(t.Context(), request("a"), 0); !errors.Is(err, ErrGone) {
		t.Errorf("with no time to wait: got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := p.Ask(ctx, request("a"), longWait); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled: got %v", err)
	}
}

func TestServeRefusesWhatIsNoRequest(t *testing.T) {
	if err := Serve(strings.NewReader("hello\n"), io.Discard, echoPaths); err == nil {
		t.Error("got no error")
	}
}

func TestAnEditTurnsOneTextIntoTheOther(t *testing.T) {
	const before = "a\nb\nc\nd\n"
	lines := slices.Collect(strings.Lines(before))
	for _, after := range []string{before, "x\na\nb\nc\nd\n", "a\nb\nc\nd\nx\n", "a\nd\n", "x\nb\nc\ny\nz\n", ""} {
		if got := NewEdit("f", before, after).Apply(lines, 1, len(lines)); got != after {
			t.Errorf("got %q, want %q", got, after)
		}
	}
	if got := NewEdit("f", before, "x\nb\nc\ny\n").Apply(lines, 3, 4); got != "c\ny\n" {
		t.Errorf("for lines 3 and 4: got %q", got)
	}
}
