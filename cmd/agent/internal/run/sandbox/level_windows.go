package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// levels is empty: a Job Object ends and caps a run, but confines nothing.
func levels() []Level { return nil }

func (s *Sandbox) probe(Level) error { return errors.ErrUnsupported }

func caveat(Level, int) string { return "there is no sandbox on Windows: run under WSL 2 for one" }

func supervise() error { return errors.ErrUnsupported }

// launch runs a plan in a Job Object. Windows ends one when its last handle
// closes, which also happens if the agent dies.
func launch(ctx context.Context, p *plan, input *os.File, stdout, stderr io.Writer) (outcome, error) {
	program, err := lookPath(p.Argv[0], p.Root, p.Env)
	if err != nil {
		return notStarted(p.Argv[0], err), nil
	}
	cmd := exec.Command(program, p.Argv[1:]...)
	cmd.Dir = p.Root
	cmd.Env = p.Env
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	cmd.WaitDelay = 3 * time.Second
	if input != nil {
		cmd.Stdin = input
	}
	// Suspended, so that it starts nothing before it is in the job.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
	if ext := strings.ToLower(filepath.Ext(program)); ext == ".cmd" || ext == ".bat" {
		if cmd.SysProcAttr.CmdLine, err = batchLine(cmd.Args); err != nil {
			return outcome{}, err
		}
		cmd.Path = filepath.Join(systemDir(), "cmd.exe")
	}
	job, err := newJobObject(p)
	if err != nil {
		return outcome{}, fmt.Errorf("cannot make a Job Object: %w", err)
	}
	defer job.close()
	collect := p.collector()
	if err := cmd.Start(); err != nil {
		return notStarted(p.Argv[0], err), nil
	}
	var out outcome
	handleErr := cmd.Process.WithHandle(func(h uintptr) { out, err = job.run(ctx, windows.Handle(h)) })
	if handleErr != nil || err != nil {
		return outcome{}, errors.Join(handleErr, err, cmd.Process.Kill(), cmd.Wait())
	}
	_ = cmd.Wait() // the exit code says how the run ended
	out.ExitCode = cmd.ProcessState.ExitCode()
	out.Files = collect()
	out.Unread = p.unread()
	return out, nil
}

func systemDir() string {
	dir, _ := windows.GetSystemDirectory() // without it, starting cmd.exe fails by name
	return dir
}

type jobObject struct{ handle, port windows.Handle }

func newJobObject(p *plan) (job jobObject, err error) {
	if job.handle, err = windows.CreateJobObject(nil, nil); err != nil {
		return job, err
	}
	limits := windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{JobMemoryLimit: uintptr(p.Memory)}
	limits.BasicLimitInformation.ActiveProcessLimit = uint32(p.Processes)
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_JOB_MEMORY |
		windows.JOB_OBJECT_LIMIT_ACTIVE_PROCESS | windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
	job.port, err = windows.CreateIoCompletionPort(windows.InvalidHandle, 0, 0, 1)
	port := struct{ key, port windows.Handle }{job.handle, job.port}
	err = errors.Join(err,
		setJobInformation(job.handle, windows.JobObjectExtendedLimitInformation, &limits),
		setJobInformation(job.handle, windows.JobObjectAssociateCompletionPortInformation, &port))
	if err != nil {
		job.close()
	}
	return job, err
}

func setJobInformation[T any](job windows.Handle, class uintptr, info *T) error {
	set := windows.NewLazySystemDLL("kernel32.dll").NewProc("SetInformationJobObject")
	if ok, _, err := set.Call(uintptr(job), class, uintptr(unsafe.Pointer(info)), unsafe.Sizeof(*info)); ok == 0 {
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
	emptyMessage        = 4
	memoryLimitMessage  = 10
)

// next returns the job's next message, or 0 if none comes in time.
func (j jobObject) next(wait time.Duration) (message uint32) {
	var key, detail uintptr // the detail is a process ID, which the garbage collector must not take for a pointer
	if windows.GetQueuedCompletionStatus(j.port, &message, &key, (**windows.Overlapped)(unsafe.Pointer(&detail)), uint32(wait.Milliseconds())) != nil {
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
	empty := false
	for {
		event, _ := windows.WaitForSingleObject(process, 25)
		exited := event != uint32(windows.WAIT_TIMEOUT)
		out.Stopped = !exited && ctx.Err() != nil
		for message := j.next(0); message != 0; message = j.next(0) {
			empty = empty || message == emptyMessage
			if limits[message] != "" {
				out.Limit = limits[message]
			}
		}
		cutShort := out.Stopped || out.Limit != ""
		if exited || cutShort {
			break
		}
	}
	err = windows.TerminateJobObject(j.handle, exitKilled)
	// Until they are gone, its processes hold files in the copy.
	for !empty {
		message := j.next(time.Second)
		empty = message == 0 || message == emptyMessage
	}
	return out, err
}
