package sandbox

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

const censusInterval = 25 * time.Millisecond

// tree finds the processes of a run. The supervisor adopts every orphan, so
// they are exactly its descendants.
type tree struct {
	strangers map[int]bool // processes known to be outside the run, which are not read again
}

func (t *tree) census() []process {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	self := os.Getpid()
	strangers := map[int]bool{0: true}
	var table []process
	for _, name := range names {
		pid, _ := strconv.Atoi(name)
		if pid == 0 || t.strangers[pid] {
			strangers[pid] = true
		} else if proc, ok := readProcess(pid); ok && pid != self {
			table = append(table, proc)
		}
	}
	// A process whose parent ended while the table was read is left undecided until the next census.
	for _, proc := range descendants(table, func(p process) bool { return strangers[p.parent] }) {
		strangers[proc.pid] = true
	}
	t.strangers = strangers
	return descendants(table, func(p process) bool { return p.parent == self })
}

func readProcess(pid int) (proc process, ok bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The program's name comes in brackets, and may hold anything.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 22 {
		return process{}, false
	}
	proc.pid = pid
	proc.parent, _ = strconv.Atoi(fields[1])
	proc.group, _ = strconv.Atoi(fields[2])
	pages, _ := strconv.ParseInt(fields[21], 10, 64)
	proc.resident = pages * int64(os.Getpagesize())
	return proc, true
}

// ownMemory is the slow, fair count: pages shared after a fork count once, and
// mapped files not at all.
func ownMemory(procs []process) (total int64) {
	for _, proc := range procs {
		rollup, err := os.ReadFile("/proc/" + strconv.Itoa(proc.pid) + "/smaps_rollup")
		if err != nil || !bytes.Contains(rollup, []byte("Pss_Anon:")) {
			total += proc.resident
			continue
		}
		for line := range strings.Lines(string(rollup)) {
			if f := strings.Fields(line); slices.Contains([]string{"Pss_Anon:", "Pss_Shmem:", "SwapPss:"}, f[0]) {
				kib, _ := strconv.ParseInt(f[1], 10, 64)
				total += kib << 10
			}
		}
	}
	return total
}

// end kills until the supervisor has no child left.
func (t *tree) end(_ int, childless <-chan struct{}) {
	for {
		select {
		case <-childless:
			return
		case <-time.After(time.Millisecond):
			t.strangers = nil
			kill(t.census())
		}
	}
}
