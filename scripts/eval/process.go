package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// keptOutput bounds what is kept of a stream: a faulty loop can print for ever.
const keptOutput = 1 << 20

// grace is how long an interrupted program has to end.
const grace = 30 * time.Second

type process struct {
	argv  []string
	dir   string
	env   []string
	limit time.Duration

	interrupt <-chan struct{} // if it closes, the process gets a Ctrl-C
}

type exit struct {
	code           int
	timedOut       bool
	stdout, stderr string
	elapsed        time.Duration
}

func (e exit) ok() bool       { return e.code == 0 && !e.timedOut }
func (e exit) output() string { return e.stdout + e.stderr }

// run returns an error only if the program cannot start or ctx ends.
func (p process) run(ctx context.Context) (exit, error) {
	limited, cancel := context.WithTimeout(ctx, p.limit)
	defer cancel()
	var stdout, stderr tail
	cmd := exec.CommandContext(limited, p.argv[0], p.argv[1:]...)
	cmd.Dir = p.dir
	cmd.Env = append(cmd.Environ(), p.env...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = 5 * time.Second
	cancelTree(cmd)
	start := time.Now()
	err := cmd.Start()
	if err == nil {
		go p.interruptInTime(limited, cmd, cancel)
		err = cmd.Wait()
	}
	if ctx.Err() != nil {
		return exit{}, ctx.Err()
	}
	if cmd.ProcessState == nil {
		return exit{}, err
	}
	return exit{
		code:     cmd.ProcessState.ExitCode(),
		timedOut: limited.Err() != nil || isClosed(p.interrupt),
		stdout:   string(stdout),
		stderr:   string(stderr),
		elapsed:  time.Since(start),
	}, nil
}

func (p process) interruptInTime(running context.Context, cmd *exec.Cmd, stop func()) {
	select {
	case <-running.Done():
	case <-p.interrupt:
		_ = interruptTree(cmd) // it may have just ended
		time.AfterFunc(grace, stop)
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// runUntil interrupts the program when the clock's time is up, and times it by that clock.
func (p process) runUntil(ctx context.Context, c *clock) (exit, error) {
	p.limit, p.interrupt = c.limit+grace, c.up
	got, err := p.run(ctx)
	got.elapsed = c.elapsed()
	return got, err
}

// runTests runs a plain test command. Python takes a compiled file for fresh if
// its source has the same size and second, as it has after a one-token edit.
func runTests(ctx context.Context, dir string, argv []string, limit time.Duration) (exit, error) {
	return process{argv: argv, dir: dir, env: testEnv(), limit: limit}.run(ctx)
}

func testEnv() []string { return []string{"PYTHONDONTWRITEBYTECODE=1", "GOWORK=off", "NO_COLOR=1"} }

// output returns all that a helper program prints.
func output(ctx context.Context, argv ...string) ([]byte, error) {
	out, err := exec.CommandContext(ctx, argv[0], argv[1:]...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%s failed: %s", argv[0], lastLines(string(failed.Stderr), 10))
	}
	return bytes.TrimSpace(out), err
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(b []byte) (int, error) {
	*t = append(*t, b...)
	*t = (*t)[max(0, len(*t)-keptOutput):]
	return len(b), nil
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

// inTemp calls f with a new folder, and removes it afterwards.
func inTemp(f func(dir string) error) error {
	dir, err := os.MkdirTemp("", "countersign-eval-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return f(dir)
}
