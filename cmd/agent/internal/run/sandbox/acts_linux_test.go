package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// systemHas asks the system, not the code under test, so that a level that
// breaks fails its tests and does not skip them.
func systemHas(level Level) bool {
	switch level {
	case Namespaces:
		return inNamespace(do("mount-all")...).Run() == nil
	case Landlock:
		abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
		return errno == 0 && abi > 0
	}
	return true
}

// inNamespace is a command with every capability, over mounts of its own.
func inNamespace(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
	return cmd
}

func systemActs() map[string]act {
	return map[string]act{
		"mount-all": func([]string) error {
			return errors.Join(
				unix.MountSetattr(-1, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}),
				unix.Mount("proc", "/proc", "proc", 0, ""))
		},
		"mount": func(a []string) error { return unix.Mount("tmpfs", a[0], "tmpfs", 0, "") },
		"remount": func(a []string) error {
			_ = unix.Mount(a[0], a[0], "", unix.MS_BIND, "") // in the sandbox it is a mount already
			return unix.MountSetattr(-1, a[0], 0, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY})
		},
		"nest":     func([]string) error { return inNamespace(do("exit", "0")...).Run() },
		"truncate": func(a []string) error { return os.Truncate(a[0], 0) },
		"open-truncate": func(a []string) error {
			_, err := unix.Open(a[0], unix.O_RDONLY|unix.O_TRUNC, 0)
			return err
		},
		"fchmod": func(a []string) error {
			f, err := os.Open(a[0])
			if err != nil {
				return err
			}
			return f.Chmod(0o777)
		},
		"chmod-by-link": func(a []string) error { return errors.Join(os.Symlink(a[0], "soft"), os.Chmod("soft", 0o777)) },
		"write-by-link": func(a []string) error { return errors.Join(os.Link(a[0], "hard"), os.WriteFile("hard", nil, 0o644)) },
		"send-from-pair": func(a []string) error {
			pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
			if err != nil {
				return err
			}
			return unix.Sendto(pair[0], []byte("hello"), 0, &unix.SockaddrUnix{Name: a[0]})
		},
		"kill":       func(a []string) error { return unix.Kill(number(a[0]), unix.SIGKILL) },
		"kill-group": func(a []string) error { return unix.Kill(-number(a[0]), unix.SIGKILL) },
		"tgkill":     func(a []string) error { return unix.Tgkill(number(a[0]), number(a[0]), unix.SIGKILL) },
		"starve":     func(a []string) error { return unix.Prlimit(number(a[0]), unix.RLIMIT_NOFILE, &unix.Rlimit{}, nil) },
		"kill-own": func([]string) error {
			var err error
			for _, sign := range []int{1, -1} {
				child := exec.Command(self(), actArg, "sleep")
				child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
				if err := child.Start(); err != nil {
					return err
				}
				err = errors.Join(err, unix.Kill(sign*child.Process.Pid, unix.SIGTERM))
			}
			return err
		},
		// detach leaves a child in a session of its own, holding the output pipe.
		"detach": func(a []string) error {
			child := exec.Command(self(), actArg, "sleep", a[0])
			child.Stdout, child.SysProcAttr = os.Stdout, &syscall.SysProcAttr{Setsid: true}
			if err := errors.Join(child.Start(), say("detached")); err != nil || len(a) == 1 {
				return err
			}
			return child.Wait()
		},
		"agent": func(a []string) error { // a level, a workspace, a cache folder, a command
			s := New(Options{Level: Level(a[0]), Workspace: a[1], CacheDir: a[2]})
			_, err := s.Run(context.Background(), Job{Argv: a[3:], Stdout: os.Stdout, Stderr: os.Stderr})
			return err
		},
		// deny-calls runs an act on a system that refuses some calls.
		"deny-calls": func(a []string) error {
			runtime.LockOSThread()
			err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
			if _, loadErr := loadFilter([]callRule{on(deny, a[0])}); err != nil || loadErr != nil {
				return errors.Join(err, loadErr)
			}
			return unix.Exec(a[1], a[1:], os.Environ())
		},
		"level": func(a []string) error {
			level, why := New(Options{Workspace: a[0], CacheDir: a[1]}).Level()
			return say(fmt.Sprintf("%s: %s", level, why))
		},
	}
}

// running lists the "sleep" acts that were given mark.
func running(mark string) (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if line, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline"); strings.HasSuffix(string(line), "sleep\x00"+mark+"\x00") {
			pids = append(pids, number(entry.Name()))
		}
	}
	return pids
}
