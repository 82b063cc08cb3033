package sandbox

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// defaultMemory sizes the cap from the machine. A job counts what is committed and never used too,
// and numpy commits a buffer for each core when it is imported.
func defaultMemory() int {
	var status struct { // a MEMORYSTATUSEX
		length, _ uint32
		physical  uint64
		_         [6]uint64
	}
	status.length = uint32(unsafe.Sizeof(status))
	// If this fails, the least cap holds.
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx").Call(uintptr(unsafe.Pointer(&status)))
	return max(leastMemoryMiB, int(status.physical>>20)*3/4)
}

// A jobObject holds all the processes of a run, and caps them.
type jobObject struct{ handle, port windows.Handle }

func newJobObject(p *plan) (job jobObject, err error) {
	if job.handle, err = windows.CreateJobObject(nil, nil); err != nil {
		return job, err
	}
	limits := windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{JobMemoryLimit: uintptr(p.Memory)}
	limits.BasicLimitInformation.ActiveProcessLimit = uint32(p.Processes)
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_JOB_MEMORY |
		windows.JOB_OBJECT_LIMIT_ACTIVE_PROCESS | windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
	const anyThreads = math.MaxInt32 // a goroutine moves from thread to thread
	job.port, err = windows.CreateIoCompletionPort(windows.InvalidHandle, 0, 0, anyThreads)
	port := struct{ key, port windows.Handle }{job.handle, job.port}
	err = errors.Join(err,
		callOnJob("SetInformationJobObject", job.handle, windows.JobObjectExtendedLimitInformation, &limits),
		callOnJob("SetInformationJobObject", job.handle, windows.JobObjectAssociateCompletionPortInformation, &port))
	if err != nil {
		job.close()
	}
	return job, err
}

// callOnJob sets or queries a job's information. Only a query reads the last argument, which asks for no length.
func callOnJob[T any](function string, job windows.Handle, class uintptr, info *T) error {
	proc := windows.NewLazySystemDLL("kernel32.dll").NewProc(function)
	if ok, _, err := proc.Call(uintptr(job), class, uintptr(unsafe.Pointer(info)), unsafe.Sizeof(*info), 0); ok == 0 {
		return err
	}
	return nil
}

func (j jobObject) close() {
	_ = windows.CloseHandle(j.handle)
	_ = windows.CloseHandle(j.port)
}

// What a job posts to its port.
const (
	processLimitMessage = 3
	memoryLimitMessage  = 10
)

// next returns the job's next message, or 0 if there is none.
func (j jobObject) next() (message uint32) {
	var key, detail uintptr // the detail is a process ID, which the garbage collector must not take for a pointer
	if windows.GetQueuedCompletionStatus(j.port, &message, &key, (**windows.Overlapped)(unsafe.Pointer(&detail)), 0) != nil {
		return 0
	}
	return message
}

// run resumes a process inside the job, waits until it exits, exceeds a cap or
// is no longer wanted, and then ends the job.
func (j jobObject) run(ctx context.Context, process windows.Handle) (out outcome, err error) {
	if err := windows.AssignProcessToJobObject(j.handle, process); err != nil {
		return out, fmt.Errorf("cannot put the run in a Job Object: %w", err)
	}
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return out, fmt.Errorf("cannot start the run: %w", windows.NTStatus(status))
	}
	limits := map[uint32]string{processLimitMessage: "processes", memoryLimitMessage: "memory"}
	for {
		event, _ := windows.WaitForSingleObject(process, 25)
		exited := event != uint32(windows.WAIT_TIMEOUT)
		out.Stopped = !exited && ctx.Err() != nil
		for message := j.next(); message != 0; message = j.next() {
			if limits[message] != "" {
				out.Limit = limits[message]
			}
		}
		cutShort := out.Stopped || out.Limit != ""
		if exited || cutShort {
			break
		}
	}
	return out, windows.TerminateJobObject(j.handle, exitKilled)
}

// awaitEmpty waits for the processes of an ended job, which hold files in the copy until they are gone.
// Close every handle to them first: a job counts a process for as long as one is open.
func (j jobObject) awaitEmpty() {
	for deadline := time.Now().Add(5 * time.Second); j.hasProcesses() && time.Now().Before(deadline); {
		time.Sleep(2 * time.Millisecond)
	}
}

// hasProcesses asks the job itself. A message that it is empty may be lost, or be about a job inside it.
func (j jobObject) hasProcesses() bool {
	var counts struct { // a JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_               [4]int64
		_, _, active, _ uint32
	}
	err := callOnJob("QueryInformationJobObject", j.handle, windows.JobObjectBasicAccountingInformation, &counts)
	return err == nil && counts.active > 0
}
