package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// levels lists the system's levels, strongest first.
func levels() []Level { return []Level{Namespaces, Landlock} }

// probe sets a level up in full, since making a namespace can succeed where
// mounting in it is denied.
func (s *Sandbox) probe(level Level) error {
	if level == Landlock {
		if s.abi < 1 {
			return errors.New("there is no Landlock here: it needs Linux 5.13 with landlock in the lsm= boot option, and a container that allows it")
		}
		if err := s.prove(level); err != nil {
			return fmt.Errorf("cannot use Landlock (%w)", err)
		}
		return nil
	}
	overlayIsUnfit := s.opts.Level == "" && hasOtherOwner(s.opts.Workspace)
	if overlayIsUnfit && s.abi > 0 {
		return errors.New("an overlay cannot write to files of another user or group: run as the workspace's owner")
	}
	if err := s.prove(level); err != nil {
		return fmt.Errorf("cannot use namespaces (%w): %s", err, namespaceCure())
	}
	return nil
}

// hasOtherOwner reports whether a file belongs to a user or a group other than this process's.
func hasOtherOwner(name string) bool {
	var stat unix.Stat_t
	if unix.Stat(name, &stat) != nil {
		return false
	}
	return int(stat.Uid) != os.Geteuid() || int(stat.Gid) != os.Getegid()
}

func namespaceCure() string {
	if on, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns"); string(on) == "1\n" {
		return `give this program an AppArmor profile with the "userns" rule`
	}
	return "they need Linux 5.12, unprivileged user namespaces, and a container that allows them"
}

// caveat names what the level in force leaves out on this kernel.
func caveat(level Level, abi int) string {
	switch {
	case level != Landlock || abi >= abiUnixSockets:
		return ""
	case abi < abiRename:
		return "before Linux 5.19, Landlock keeps tests from moving files between folders and from making Unix sockets"
	}
	return "this kernel's Landlock also keeps tests from making Unix sockets of their own"
}

func supervisorCommand(p *plan) (string, *syscall.SysProcAttr, error) {
	attr := &syscall.SysProcAttr{Setsid: true}
	if p.Level == Namespaces {
		attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
		if !p.Network {
			attr.Cloneflags |= unix.CLONE_NEWNET
		}
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
		// These are needed to mount, to raise the loopback, and by the overlay, which has its mounter's rights.
		attr.AmbientCaps = []uintptr{
			unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN,
			unix.CAP_NET_BIND_SERVICE, // for a service on a low port
		}
	}
	return "/proc/self/exe", attr, nil // still there after an upgrade replaces the file
}

// prepare readies the supervisor itself.
func (p *plan) prepare() error {
	// If memory runs out before the next count of processes, the kernel then kills the run first.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	if p.Level == Namespaces {
		if err := p.mountView(); err != nil {
			return err
		}
	}
	return errors.Join(
		unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0),
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), // the run cannot trace it or take its files
		unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}),
	)
}

// startConfined confines one thread, which starts the program and then ends.
// The rest of the supervisor stays outside, where the run cannot signal it.
func (p *plan) startConfined(program string) (pid int, err error) {
	if p.Level == None {
		return p.spawn(program, p.Argv)
	}
	runtime.LockOSThread() // keeps the goroutine below off the main thread, which cannot end
	defer runtime.UnlockOSThread()
	listener := -1
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if err = errors.Join(dropPrivileges(), p.restrictPaths()); err != nil {
			return
		}
		listener, err = loadFilter(p.callRules())
		if errors.Is(err, unix.EBUSY) && p.Level == Namespaces {
			// A container has the one listener that a process may have. This level asks only to take notes.
			listener, err = loadFilter(slices.DeleteFunc(p.callRules(), callRule.asks))
		}
		if err == nil {
			pid, err = p.spawn(program, p.Argv)
		}
	}()
	<-done
	if err == nil && listener > 0 {
		go p.answerNotifications(listener)
	}
	return pid, err
}

// dropPrivileges leaves this thread no capability, and no way to gain one.
func dropPrivileges() error {
	// Only a privileged thread can empty its bounding set, and only it needs to.
	for c := uintptr(0); unix.Prctl(unix.PR_CAPBSET_DROP, c, 0, 0, 0) == nil; {
		c++
	}
	var none [2]unix.CapUserData
	return errors.Join(
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
	)
}
