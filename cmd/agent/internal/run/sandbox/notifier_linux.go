package sandbox

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"
)

// question and ruling are the kernel's seccomp_notif and seccomp_notif_resp.
type question struct {
	id         uint64
	pid, flags uint32
	call       int32
	arch       uint32
	pointer    uint64
	args       [6]uint64
}

type ruling struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// operands says which of a call's arguments name its file; -1 is none.
type operands struct {
	fd, path, flags int
	noFollow        bool
}

// metadataCalls change a file's mode, owner, times or attributes, which
// Landlock does not judge and builds cannot do without.
func metadataCalls() map[string]operands {
	byPath := operands{-1, 0, -1, false}
	byLink := operands{-1, 0, -1, true}
	byFD := operands{0, -1, -1, false}
	return map[string]operands{
		"chmod": byPath, "fchmod": byFD, "fchmodat": {0, 1, -1, false}, "fchmodat2": {0, 1, 3, false},
		"chown": byPath, "lchown": byLink, "fchown": byFD, "fchownat": {0, 1, 4, false},
		"utime": byPath, "utimes": byPath, "futimesat": {0, 1, -1, false}, "utimensat": {0, 1, 3, false},
		"setxattr": byPath, "lsetxattr": byLink, "fsetxattr": byFD,
		"removexattr": byPath, "lremovexattr": byLink, "fremovexattr": byFD,
	}
}

// answerNotifications rules on the calls that the filter passes up: a signal must stay in
// the run, and metadata may change only where the run may write. A program can
// change a path between the ruling and the call, so this stops accidents and
// plain attempts, not a race.
func (p *plan) answerNotifications(listener int) {
	defer unix.Close(listener) // with nobody to answer, such calls fail
	native, err := arch.GetInfo("")
	calls := metadataCalls()
	for err == nil || isTransient(err) {
		var q question
		if err = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&q)); err != nil {
			if hungUp(listener) {
				return
			}
			continue
		}
		var refusal unix.Errno
		call := native.SyscallNumbers[int(q.call)]
		switch where, changesMetadata := calls[call]; {
		case changesMetadata:
			refusal = p.judgeMetadata(q, where)
		case call == "connect":
			p.noteConnection(q)
		case call == "socket":
			p.attempts.note(AnyAddress, false)
			refusal = unix.EPERM
		default:
			refusal = judgeSignal(int(int32(q.args[0])))
		}
		r := ruling{id: q.id, errno: -int32(refusal)}
		if refusal == 0 {
			r.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		}
		err = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r))
	}
}

// isTransient reports whether a call on the listener was interrupted, or its question was withdrawn.
func isTransient(err error) bool { return errors.Is(err, unix.EINTR) || errors.Is(err, unix.ENOENT) }

func hungUp(fd int) bool {
	fds := []unix.PollFd{{Fd: int32(fd)}}
	n, _ := unix.Poll(fds, 0)
	return n > 0 && fds[0].Revents&unix.POLLHUP != 0
}

func ioctl(fd int, request uintptr, data unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(data)); errno != 0 {
		return errno
	}
	return nil
}

// judgeSignal takes a target as kill(2) does.
func judgeSignal(target int) unix.Errno {
	switch target {
	case 0:
		return 0
	case -1:
		return unix.EPERM
	}
	// A group is judged by its leader, or failing that by a slow census.
	proc, ok := readProcess(max(target, -target))
	if !ok {
		if target < 0 && slices.ContainsFunc(new(tree).census(), func(p process) bool { return p.group == -target }) {
			return 0
		}
		return unix.ESRCH
	}
	for ; ok; proc, ok = readProcess(proc.parent) {
		if proc.parent == os.Getpid() {
			return 0
		}
	}
	return unix.EPERM
}

func (p *plan) judgeMetadata(q question, where operands) unix.Errno {
	fd, err := openOperand(q, where)
	if err != nil {
		errno, _ := errors.AsType[unix.Errno](err)
		return cmp.Or(errno, unix.EPERM)
	}
	defer unix.Close(fd)
	target, _ := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", fd))
	if p.Policy.at(target) == writable || strings.HasPrefix(target, "/memfd:") {
		return 0
	}
	return unix.EPERM
}

// openOperand finds the file that a call names, as its caller would.
func openOperand(q question, where operands) (fd int, err error) {
	caller := fmt.Sprintf("/proc/%d", q.pid)
	from := caller + "/cwd"
	name := ""
	if where.path >= 0 && q.args[where.path] != 0 {
		if name, err = readString(caller, q.args[where.path]); err != nil {
			return -1, err
		}
	}
	hasFD := where.fd >= 0 && int32(q.args[where.fd]) != unix.AT_FDCWD
	if n, err := strconv.Atoi(strings.TrimPrefix(name, "/proc/self/fd/")); err == nil && filepath.IsAbs(name) {
		// This is how libc names an open file.
		from = fmt.Sprintf("%s/fd/%d", caller, n)
		name = ""
	} else if hasFD && !filepath.IsAbs(name) {
		from = fmt.Sprintf("%s/fd/%d", caller, int32(q.args[where.fd]))
	}
	// Any other link in /proc/self would lead to the supervisor's own files.
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
	if fd, err = unix.Open(from, int(how.Flags), 0); err != nil || name == "" {
		return fd, err
	}
	defer unix.Close(fd)
	hasNoFollowFlag := where.flags >= 0 && q.args[where.flags]&unix.AT_SYMLINK_NOFOLLOW != 0
	if where.noFollow || hasNoFollowFlag {
		how.Flags |= unix.O_NOFOLLOW
	}
	return unix.Openat2(fd, name, &how)
}

func readString(process string, address uint64) (string, error) {
	buf, err := readMemory(process, address, unix.PathMax)
	if text, _, ok := bytes.Cut(buf, []byte{0}); ok {
		return string(text), nil
	}
	return "", cmp.Or[error](err, unix.EFAULT)
}

// readMemory stops short at the end of a mapping.
func readMemory(process string, address uint64, size int) ([]byte, error) {
	memory, err := os.Open(process + "/mem")
	if err != nil {
		return nil, err
	}
	defer memory.Close()
	buf := make([]byte, size)
	n, _ := memory.ReadAt(buf, int64(address))
	return buf[:n], nil
}
