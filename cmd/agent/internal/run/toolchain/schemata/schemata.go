// Package schemata is the worker of a compiled language. It builds the tests once
// with many edits, each behind a switch that is read at run time, and then starts
// them once for each edit.
//
// It runs in the sandbox, with the workspace's view as its folder, and writes to
// the source files there. It cannot try an edit outside a function's body.
package schemata

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/worker"
)

// Variable holds the number of the edit that is to run, or 0.
const Variable = "COUNTERSIGN_EDIT"

const maxOutput = 2000 // at each end of what a test prints

// A Compiler is what a toolchain knows and does for this worker.
type Compiler struct {
	Extension string
	Declares  spec.Phrases // mark code that may declare a name
	// Refuses reports whether some statements cannot be written twice in a function. It may be nil.
	Refuses func(code string) bool
	// Infers says that a wrong edit can give a variable a wrong type, and so cause
	// complaints about the unedited code after it.
	Infers bool
	// Expose rewrites an edit's lines so that the compiler reports each fault in them.
	// at is the node where they go. It may be nil.
	Expose   func(lines string, at *syntax.Node) string
	Preamble string // lines for the top of a function that has a switch
	// Switch returns the lines before the unedited code, before each edit's, and after all.
	Switch func(edits []int) (opening string, branches []string, ending string)

	// Build makes the test programs. These files have switches in them.
	Build func(files []string) (complaints []Complaint, built bool)
	// Command returns what runs one test, or nil if there is no such test.
	Command func(context.Context, worker.Test) *exec.Cmd
	// Read turns the output of a failed test into a Check.
	Read func(output string) worker.Check
}

// A Complaint is the places that an error of the compiler names, the chief one first.
type Complaint []testrun.Place

// Plan returns how to treat such a worker.
func Plan() *worker.Plan {
	return &worker.Plan{Builds: true, Alone: true, LeastTime: 120 * time.Millisecond, Grace: 2 * time.Minute}
}

// Serve answers requests until there are no more.
func Serve(in io.Reader, out io.Writer, c *Compiler) error {
	b := &builder{Compiler: c, files: map[string]*syntax.File{}, widths: map[*syntax.Node]width{}, written: map[string][]origin{}}
	return worker.Serve(in, out, func(req worker.Request, reply func(worker.Result)) error {
		if err := b.ensureBuilt(append(req.Coming, req.Edits...)); err != nil {
			return err
		}
		return b.runAll(req, reply)
	})
}

// runAll tries the edits on every core. It replies in their order, each as soon as it can.
func (b *builder) runAll(req worker.Request, reply func(worker.Result)) error {
	results := make([]chan worker.Result, len(req.Edits))
	for i := range results {
		results[i] = make(chan worker.Result, 1)
	}
	var running errgroup.Group
	running.SetLimit(runtime.NumCPU())
	go func() {
		for i, edit := range req.Edits {
			running.Go(func() error {
				results[i] <- b.run(edit, req)
				return nil
			})
		}
	}()
	for _, result := range results {
		reply(<-result)
	}
	return running.Wait()
}

// run gives each test a process, so that one which crashes hides no other.
func (b *builder) run(edit worker.Edit, req worker.Request) worker.Result {
	if state := b.states[key(edit)]; edit.Hunks != nil && state != worker.Ran {
		return worker.Result{State: state}
	}
	ctx, cancel := context.WithTimeout(context.Background(), req.Limit())
	defer cancel()
	result := worker.Result{State: worker.Ran}
	known := map[[2]string]worker.Check{}
	for _, test := range req.Tests {
		unit := [2]string{test.Group, test.Key}
		if _, ran := known[unit]; !ran {
			known[unit] = b.check(ctx, test, b.numbers[key(edit)])
		}
		if ctx.Err() != nil {
			return worker.Result{State: worker.Slow}
		}
		result.Checks = append(result.Checks, known[unit])
	}
	return result
}

func (b *builder) check(ctx context.Context, test worker.Test, edit int) (check worker.Check) {
	cmd := b.Command(ctx, test)
	if cmd == nil {
		return check
	}
	output := &testrun.Capture{Keep: maxOutput}
	start := time.Now()
	cmd.Env = append(append(os.Environ(), cmd.Env...), fmt.Sprintf("%s=%d", Variable, edit))
	cmd.Stdout = output
	cmd.Stderr = output
	cmd.WaitDelay = 100 * time.Millisecond
	if cmd.Run() != nil {
		check = b.Read(output.String())
		check.Failures = max(check.Failures, 1)
	}
	check.Seconds = time.Since(start).Seconds()
	return check
}
