package sandbox

import (
	"fmt"
	"os"
	"syscall"
)

// sandboxExec is named by its full path, so that nothing on PATH can stand in for it.
const sandboxExec = "/usr/bin/sandbox-exec"

// levels lists the system's levels, strongest first.
func levels() []Level { return []Level{Seatbelt} }

func (s *Sandbox) probe(level Level) error {
	if err := s.prove(level); err != nil {
		return fmt.Errorf("cannot use Seatbelt (%w): run outside any other sandbox", err)
	}
	return nil
}

func caveat(Level, int) string { return "" }

func supervisorCommand(*plan) (string, *syscall.SysProcAttr, error) {
	self, err := os.Executable()
	return self, &syscall.SysProcAttr{Setsid: true}, err
}

func (p *plan) prepare() error { return syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}) }

// forwardPorts has nothing to do, since the profile itself opens the ports.
func forwardPorts(*plan) (supervisorsEnd *os.File, stop func(), err error) {
	return nil, func() {}, nil
}

func (p *plan) scratchFull() bool { return false }

func (p *plan) startConfined(program string) (pid int, err error) {
	if p.Level == None {
		return p.spawn(program, p.Argv)
	}
	argv := append(seatbeltArgs(&p.Policy, p.Network, p.Ports), program)
	return p.spawn(sandboxExec, append(append([]string{sandboxExec}, argv...), p.Argv[1:]...))
}
