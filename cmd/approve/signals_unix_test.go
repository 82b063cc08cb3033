//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"countersign/proposal"
)

func TestHangUpsLeaveNoHalfOfAnApply(t *testing.T) {
	noUserConfig(t)
	before, after := map[string]string{}, map[string]string{}
	var changes []proposal.Change
	for i := range proposal.MaxFiles {
		name := fmt.Sprint("f", i)
		before[name], after[name] = "old", "new"
		changes = append(changes, change(name, "old", "old", "new"))
	}
	p := newProject(t, before)
	p.propose(changes...)
	cmd := exec.Command("approve", p.args("--approve")[1:]...)
	must(t, cmd.Start())
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for len(exited) == 0 {
		if _, err := os.Stat(p.state.Path("journal")); err == nil {
			_ = cmd.Process.Signal(syscall.SIGHUP) // it may have just ended
		}
		time.Sleep(100 * time.Microsecond)
	}
	if left, _ := filepath.Glob(p.state.Path("journal*")); left != nil {
		t.Fatalf("approve ended with %v, and left %v", <-exited, left)
	}
	if undoable, _ := filepath.Glob(p.state.Path("undo", "*")); undoable != nil {
		p.wantFiles(after, "after an apply that was too far on to roll back")
	} else {
		p.wantFiles(before, "after the rollback")
	}
}
