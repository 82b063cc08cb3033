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

	"golang.org/x/sys/windows"
)

func levels() []Level { return []Level{WriteProtected} }

func (s *Sandbox) probe(Level) error {
	if err := s.proveProtection(execute); err != nil {
		return fmt.Errorf("write protection failed its probe: %w", err)
	}
	return nil
}

func caveat(Level, int) string { return "for a full sandbox, run under WSL 2" }

// Windows has no supervisor, and does not tell what a run connects to.
type attempts struct{} //nolint:unused // a plan has one on every system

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
	if p.Level == WriteProtected {
		token, err := lowToken()
		if err != nil {
			return outcome{}, fmt.Errorf("cannot make a low-integrity token: %w", err)
		}
		defer token.Close()
		cmd.SysProcAttr.Token = syscall.Token(token)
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
	job.awaitEmpty()
	out.ExitCode = cmd.ProcessState.ExitCode()
	out.Files = collect()
	out.Unread = p.unread()
	return out, nil
}

func systemDir() string {
	dir, _ := windows.GetSystemDirectory() // without it, starting cmd.exe fails by name
	return dir
}
