//go:build unix

package sandbox

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

const (
	answerFD = 3 // where the supervisor writes its outcome
	inputFD  = 4 // the job's input, if it has one
	portsFD  = 5 // where it hands over the listeners of the plan's ports, if it has any
)

// supervise is the main function of the process between the agent and a run.
// It confines the command, holds it to its caps, and outlives it.
func supervise() error {
	var p plan
	if err := gob.NewDecoder(os.Stdin).Decode(&p); err != nil {
		return fmt.Errorf("no plan on the input: %w", err)
	}
	// What the agent inherited from its shell must not reach the run.
	fds, _ := os.ReadDir("/dev/fd")
	for _, entry := range fds {
		if fd, _ := strconv.Atoi(entry.Name()); fd > answerFD {
			syscall.CloseOnExec(fd)
		}
	}
	syscall.CloseOnExec(answerFD)
	return gob.NewEncoder(os.NewFile(answerFD, "answer")).Encode(p.run())
}

func (p *plan) run() outcome {
	if err := p.prepare(); err != nil {
		return outcome{Fault: err.Error()}
	}
	collect := p.collector()
	program, err := lookPath(p.Argv[0], p.Root, p.Env)
	if err != nil {
		return notStarted(p.Argv[0], err)
	}
	pid, err := p.startConfined(program)
	var startErr *os.PathError
	switch {
	case errors.As(err, &startErr) && startErr.Op == "exec":
		return notStarted(p.Argv[0], startErr.Err)
	case err != nil:
		return outcome{Fault: err.Error()}
	}
	out := p.await(pid)
	failedUnexplained := out.Limit == "" && out.ExitCode != 0
	if failedUnexplained && p.scratchFull() {
		out.Limit = "scratch"
	}
	out.Files = collect()
	out.Unread = p.unread()
	out.Unreached = p.attempts.unreached()
	return out
}

// spawn starts a program in a session of its own, so with no terminal.
func (p *plan) spawn(program string, argv []string) (pid int, err error) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	input := null.Fd()
	if p.HasInput {
		input = inputFD
	}
	pid, err = syscall.ForkExec(program, argv, &syscall.ProcAttr{
		Dir: p.Root, Env: p.Env, Files: []uintptr{input, 1, 2}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return 0, &os.PathError{Op: "exec", Path: program, Err: err}
	}
	return pid, nil
}

// await waits until the command exits, exceeds a cap or is no longer wanted,
// then ends all that it started.
func (p *plan) await(pid int) (out outcome) {
	exited := make(chan int, 1)
	childless := make(chan struct{})
	wanted, abandon := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	go reap(pid, exited, childless)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // an error, too, means that the agent is gone
		abandon()
	}()

	var tree tree
	ticker := time.NewTicker(censusInterval)
	defer ticker.Stop()
	for out.ExitCode = -1; out.ExitCode < 0; {
		select {
		case out.ExitCode = <-exited:
		case <-wanted.Done():
			out.ExitCode = exitKilled
			out.Stopped = true
		case <-ticker.C:
			if out.Limit = p.exceeded(tree.census()); out.Limit != "" {
				out.ExitCode = exitKilled
			}
		}
	}
	tree.end(pid, childless)
	return out
}

func (p *plan) exceeded(procs []process) string {
	var memory int64
	for _, proc := range procs {
		memory += proc.resident
	}
	switch {
	case len(procs) > p.Processes:
		return "processes"
	case memory > p.Memory && ownMemory(procs) > p.Memory:
		return "memory"
	}
	return ""
}

// reap waits for every child, adopted ones too, and reports the command's end.
func reap(pid int, exited chan<- int, childless chan<- struct{}) {
	defer close(childless)
	for {
		var status syscall.WaitStatus
		switch got, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case got == pid && status.Signaled():
			exited <- 128 + int(status.Signal())
		case got == pid:
			exited <- status.ExitStatus()
		}
	}
}

// process is one line of the system's process table.
type process struct {
	pid, parent, group int
	resident           int64
}

// kill ends processes by their groups, which a fork cannot outrun. The command
// has its own session, so none of these groups has a member outside the run.
func kill(procs []process) {
	for _, proc := range procs {
		if proc.group > 1 && proc.group != syscall.Getpgrp() {
			_ = syscall.Kill(-proc.group, syscall.SIGKILL) // it may have ended already
		}
		_ = syscall.Kill(proc.pid, syscall.SIGKILL)
	}
}

// descendants picks from table the processes that are roots, or come from one.
func descendants(table []process, isRoot func(process) bool) (found []process) {
	children := map[int][]process{}
	for _, proc := range table {
		if isRoot(proc) {
			found = append(found, proc)
		} else {
			children[proc.parent] = append(children[proc.parent], proc)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
	}
	return found
}
