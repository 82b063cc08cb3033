package main

import (
	"os/exec"
	"strconv"
)

// cancelTree makes cancellation reach the command's children too.
func cancelTree(cmd *exec.Cmd) {
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
}

// interruptTree ends the command, since Windows has no interrupt for one process.
func interruptTree(cmd *exec.Cmd) error { return cmd.Cancel() }
