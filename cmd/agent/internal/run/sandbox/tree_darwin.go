package sandbox

import (
	"encoding/binary"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const censusInterval = 50 * time.Millisecond

// tree finds the processes of a run. macOS lets no process adopt orphans, so
// it remembers those that it has seen, and their groups.
type tree struct {
	seen map[int]bool
}

func (t *tree) census() []process {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid())
	if err != nil {
		return nil
	}
	table := make([]process, len(all))
	for i, k := range all {
		table[i] = process{pid: int(k.Proc.P_pid), parent: int(k.Eproc.Ppid), group: int(k.Eproc.Pgid)}
	}
	self := os.Getpid()
	found := descendants(table, func(p process) bool {
		seenBefore := t.seen[p.pid] || t.seen[p.group]
		return p.parent == self || seenBefore
	})
	t.seen = map[int]bool{}
	for i, proc := range found {
		t.seen[proc.pid] = true
		t.seen[proc.group] = proc.group != unix.Getpgrp()
		found[i].resident = resident(proc.pid)
	}
	return found
}

// resident is proc_pidinfo(PROC_PIDTASKINFO), which has no wrapper without cgo.
// The resident size is the second word of the answer.
func resident(pid int) int64 {
	const callPidInfo, taskInfo = 2, 4
	var info [96]byte
	//nolint:staticcheck // there is no libSystem wrapper in x/sys; a failure leaves the size at 0
	_, _, _ = unix.Syscall6(unix.SYS_PROC_INFO, callPidInfo, uintptr(pid), taskInfo, 0, uintptr(unsafe.Pointer(&info)), uintptr(len(info)))
	return int64(binary.NativeEndian.Uint64(info[8:]))
}

func ownMemory(procs []process) (total int64) {
	for _, proc := range procs {
		total += proc.resident
	}
	return total
}

// end kills the command's group and all else that is known.
func (t *tree) end(pid int, childless <-chan struct{}) {
	procs := t.census()
	_ = unix.Kill(-pid, unix.SIGKILL) // it may have ended already
	for tries := 0; len(procs) > 0 && tries < 100; tries++ {
		kill(procs)
		time.Sleep(time.Millisecond)
		procs = t.census()
	}
	<-childless
}
