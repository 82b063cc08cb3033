//go:build unix

package main

import (
	"os/exec"
	"syscall"
)

// cancelTree makes cancellation reach the command's children too. The signal is
// one that agent can catch, to end its own trials.
func cancelTree(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}

// interruptTree does what Ctrl-C does in a terminal.
func interruptTree(cmd *exec.Cmd) error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }
