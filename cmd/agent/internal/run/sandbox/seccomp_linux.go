package sandbox

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unsafe"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

const (
	deny    = seccomp.ActionErrno | seccomp.Action(unix.EPERM)
	missing = seccomp.ActionErrno | seccomp.Action(unix.ENOSYS) // callers fall back to an older call
	ask     = seccomp.Action(unix.SECCOMP_RET_USER_NOTIF)       // the supervisor decides
)

// callRule acts on the named system calls, when all its conditions hold.
type callRule struct {
	action seccomp.Action
	names  string
	when   []seccomp.Condition
}

func on(action seccomp.Action, names string, when ...[]seccomp.Condition) callRule {
	return callRule{action, names, slices.Concat(when...)}
}

func arg(n uint32, op seccomp.Operation, values ...uint64) (all []seccomp.Condition) {
	for _, value := range values {
		all = append(all, seccomp.Condition{Argument: n, Operation: op, Value: value})
	}
	return all
}

// is matches an int argument, whose high bits the kernel ignores.
func is(n uint32, value uint64) []seccomp.Condition {
	return append(arg(n, seccomp.BitsNotSet, math.MaxUint32&^value), arg(n, seccomp.GreaterOrEqual, value)...)
}

func (p *plan) callRules() []callRule {
	rules := []callRule{
		on(deny, `mount umount2 pivot_root chroot unshare setns open_tree move_mount fsopen fsconfig fsmount fspick
			mount_setattr open_by_handle_at keyctl add_key request_key bpf perf_event_open userfaultfd syslog`),
		on(deny, "clone", arg(0, seccomp.BitsSet, unix.CLONE_NEWUSER)),
		// A filter sees neither clone3's flags nor what a ring does.
		on(missing, "clone3 io_uring_setup io_uring_enter io_uring_register"),
	}
	families := []uint64{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}
	if p.Level == Namespaces {
		// A network namespace does not hold every family: vsock reaches a VM's host.
		return append(rules, on(deny, "socket", arg(0, seccomp.NotEqual, families...)))
	}
	if !p.Network {
		families = families[:1]
	}
	const setXattrs = 0x401c5820 // FS_IOC_FSSETXATTR
	rules = append(rules,
		on(deny, "socket socketpair", arg(0, seccomp.NotEqual, families...)),
		on(deny, "shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl mq_open mq_unlink"),
		on(deny, "prlimit64", arg(0, seccomp.NotEqual, 0), arg(2, seccomp.NotEqual, 0)),
		on(deny, "ioctl", is(1, unix.FS_IOC_SETFLAGS)),
		on(deny, "ioctl", is(1, setXattrs)),
		on(missing, "pidfd_send_signal"),
		on(ask, strings.Join(slices.Sorted(maps.Keys(metadataCalls())), " ")),
		on(ask, "kill tkill rt_sigqueueinfo rt_tgsigqueueinfo"),
		// Some runtimes send themselves this harmless signal a hundred times a second.
		on(ask, "tgkill", arg(2, seccomp.NotEqual, uint64(unix.SIGURG))),
	)
	if p.ABI < abiUnixSockets {
		rules = append(rules,
			on(deny, "socket", is(0, unix.AF_UNIX)),
			// A datagram pair can send to a third socket.
			on(deny, "socketpair", arg(1, seccomp.BitsSet, unix.SOCK_DGRAM)))
	}
	if p.ABI < abiScopes {
		// A file's owner is sent SIGIO.
		const setOwner = 0x8901 // FIOSETOWN
		rules = append(rules,
			on(deny, "fcntl", is(1, unix.F_SETOWN)), on(deny, "fcntl", is(1, unix.F_SETOWN_EX)),
			on(deny, "ioctl", is(1, setOwner)), on(deny, "ioctl", is(1, unix.SIOCSPGRP)))
	}
	if p.ABI < abiTruncate {
		// O_TRUNC empties a file that is not opened for writing, too.
		rules = append(rules, on(deny, "truncate"), on(missing, "openat2"))
		for name, n := range map[string]uint32{"open": 1, "openat": 2} {
			rules = append(rules,
				on(deny, name, arg(n, seccomp.BitsSet, unix.O_TRUNC), arg(n, seccomp.BitsNotSet, unix.O_ACCMODE)),
				on(deny, name, arg(n, seccomp.BitsSet, unix.O_TRUNC, unix.O_WRONLY, unix.O_RDWR)))
		}
	}
	return rules
}

// assemble makes a filter of rules. The library lets another architecture's
// calls through, and loses the call's number after a failed condition. So the
// architecture is checked here, and each rule is a policy of its own.
func assemble(rules []callRule) ([]bpf.RawInstruction, error) {
	native, err := arch.GetInfo("")
	if err != nil {
		return nil, err
	}
	const numberOffset, archOffset, newestKnown = 0, 4, unix.SYS_MSEAL
	program := []bpf.Instruction{
		bpf.LoadAbsolute{Off: archOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(native.ID), SkipTrue: 1},
		bpf.RetConstant{Val: uint32(missing)},
		// Later calls include new ways to change a file's attributes.
		bpf.LoadAbsolute{Off: numberOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpLessOrEqual, Val: newestKnown, SkipTrue: 1},
		bpf.RetConstant{Val: uint32(missing)},
	}
	for _, rule := range rules {
		names := slices.DeleteFunc(strings.Fields(rule.names), func(name string) bool {
			_, known := native.SyscallNames[name]
			return !known // where two calls do the same, arm64 has only the newer
		})
		groups := []seccomp.SyscallGroup{{Action: rule.action, Names: names}}
		if rule.when != nil {
			groups = nil
			for _, name := range names {
				calls := []seccomp.NameWithConditions{{Name: name, Conditions: rule.when}}
				groups = append(groups, seccomp.SyscallGroup{Action: rule.action, NamesWithCondtions: calls})
			}
		}
		for _, group := range groups {
			policy := seccomp.Policy{DefaultAction: seccomp.ActionAllow, Syscalls: []seccomp.SyscallGroup{group}}
			part, err := policy.Assemble()
			if err != nil {
				return nil, err
			}
			program = append(program, part[:len(part)-1]...) // fall through, in place of allowing
		}
	}
	return bpf.Assemble(append(program, bpf.RetConstant{Val: uint32(seccomp.ActionAllow)}))
}

// loadFilter puts this thread under rules. If any of them asks, it returns the
// file on which the questions come.
func loadFilter(rules []callRule) (listener int, err error) {
	program, err := assemble(rules)
	if err != nil {
		return -1, fmt.Errorf("assembling the seccomp filter: %w", err)
	}
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW) // older kernels would slow the run's arithmetic
	if slices.ContainsFunc(rules, func(r callRule) bool { return r.action == ask }) {
		// Without WAIT_KILLABLE_RECV, a caller that gets signals faster than rulings would ask for ever.
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	}
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: (*unix.SockFilter)(unsafe.Pointer(&program[0]))}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&filter)))
	if errno == unix.EINVAL { // before Linux 5.19
		flags &^= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
		fd, _, errno = unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&filter)))
	}
	if errno != 0 {
		return -1, fmt.Errorf("loading the seccomp filter: %w", errno)
	}
	return int(fd), nil
}
