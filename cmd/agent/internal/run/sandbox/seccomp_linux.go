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
	names  string // separated by white space
	when   []seccomp.Condition
}

func (r callRule) asks() bool { return r.action == ask }

// on makes a rule. Read on(deny, "clone", c) as: deny clone when c holds.
func on(action seccomp.Action, names string, when ...[]seccomp.Condition) callRule {
	return callRule{action, names, slices.Concat(when...)}
}

// arg compares argument n of a call, counted from 0, with each value. All must hold.
func arg(n uint32, op seccomp.Operation, values ...uint64) (all []seccomp.Condition) {
	for _, value := range values {
		all = append(all, seccomp.Condition{Argument: n, Operation: op, Value: value})
	}
	return all
}

// argIs matches when argument n, an int, is value. The kernel ignores an int's high 32 bits,
// so a test for equality could be dodged by setting one. This asks instead that the low
// half has no bit that value lacks, and that the whole is at least value.
func argIs(n uint32, value uint64) []seccomp.Condition {
	return append(arg(n, seccomp.BitsNotSet, math.MaxUint32&^value), arg(n, seccomp.GreaterOrEqual, value)...)
}

// callRules returns the filter's rules for the plan. A call that no rule matches is allowed,
// if assemble knows its architecture and number.
func (p *plan) callRules() []callRule {
	rules := []callRule{
		on(deny, `mount umount2 pivot_root chroot unshare setns open_tree move_mount fsopen fsconfig fsmount fspick
			mount_setattr open_by_handle_at keyctl add_key request_key bpf perf_event_open userfaultfd syslog`),
		on(deny, "clone", arg(0, seccomp.BitsSet, unix.CLONE_NEWUSER)),
		// A filter sees neither clone3's flags nor the operations that are queued on an io_uring.
		on(missing, "clone3 io_uring_setup io_uring_enter io_uring_register"),
		on(ask, "connect"), // only to note where to
	}
	// The socket families that are allowed.
	families := []uint64{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}
	if p.Level == Namespaces {
		// A network namespace does not confine every family: vsock reaches a VM's host.
		return append(rules, on(deny, "socket", arg(0, seccomp.NotEqual, families...)))
	}
	if !p.Network {
		families = []uint64{unix.AF_UNIX}
		rules = append(rules, on(ask, "socket", argIs(0, unix.AF_INET))) // it is noted, and refused
	}
	const setXattrs = 0x401c5820 // FS_IOC_FSSETXATTR
	rules = append(rules,
		on(deny, "socket socketpair", arg(0, seccomp.NotEqual, families...)),
		// Without a namespace, shared memory, semaphores and queues are the host's.
		on(deny, "shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl mq_open mq_unlink"),
		// Setting a limit (argument 2) of a process that is named by its ID (argument 0).
		on(deny, "prlimit64", arg(0, seccomp.NotEqual, 0), arg(2, seccomp.NotEqual, 0)),
		// Changing a file's flags, as chattr does.
		on(deny, "ioctl", argIs(1, unix.FS_IOC_SETFLAGS)),
		on(deny, "ioctl", argIs(1, setXattrs)),
		on(missing, "pidfd_send_signal"),
		on(ask, strings.Join(slices.Sorted(maps.Keys(metadataCalls())), " ")),
		on(ask, "kill tkill rt_sigqueueinfo rt_tgsigqueueinfo"),
		// Some runtimes send themselves this harmless signal a hundred times a second.
		on(ask, "tgkill", arg(2, seccomp.NotEqual, uint64(unix.SIGURG))),
	)
	if p.ABI < abiUnixSockets {
		rules = append(rules,
			on(deny, "socket", argIs(0, unix.AF_UNIX)),
			// A datagram pair can send to a third socket.
			on(deny, "socketpair", arg(1, seccomp.BitsSet, unix.SOCK_DGRAM)))
	}
	if p.ABI < abiScopes {
		// These name a process to be sent SIGIO for a descriptor, which would signal it
		// without asking the supervisor.
		const setOwner = 0x8901 // FIOSETOWN
		rules = append(rules,
			on(deny, "fcntl", argIs(1, unix.F_SETOWN)), on(deny, "fcntl", argIs(1, unix.F_SETOWN_EX)),
			on(deny, "ioctl", argIs(1, setOwner)), on(deny, "ioctl", argIs(1, unix.SIOCSPGRP)))
	}
	if p.ABI < abiTruncate {
		// O_TRUNC empties a file even if it is not opened for writing, and this Landlock
		// does not check that. A filter cannot see openat2's flags.
		rules = append(rules, on(deny, "truncate"), on(missing, "openat2"))
		for name, flagsArg := range map[string]uint32{"open": 1, "openat": 2} {
			rules = append(rules,
				// Opened read-only.
				on(deny, name, arg(flagsArg, seccomp.BitsSet, unix.O_TRUNC), arg(flagsArg, seccomp.BitsNotSet, unix.O_ACCMODE)),
				// Opened with both mode bits, which Linux takes as neither reading nor writing.
				on(deny, name, arg(flagsArg, seccomp.BitsSet, unix.O_TRUNC, unix.O_WRONLY, unix.O_RDWR)))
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
	const numberOffset, archOffset = 0, 4 // in the kernel's struct seccomp_data
	const newestKnown = unix.SYS_MSEAL
	program := []bpf.Instruction{
		bpf.LoadAbsolute{Off: archOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(native.ID), SkipTrue: 1},
		bpf.RetConstant{Val: uint32(missing)},
		// Calls newer than newestKnown are refused: they include new ways to change a file's attributes.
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
			// A policy ends by allowing the call. Drop that, so that the next rule is tried.
			program = append(program, part[:len(part)-1]...)
		}
	}
	return bpf.Assemble(append(program, bpf.RetConstant{Val: uint32(seccomp.ActionAllow)}))
}

// loadFilter puts this thread under rules. If any has the action ask, it returns the
// descriptor on which the supervisor receives those calls.
func loadFilter(rules []callRule) (listener int, err error) {
	program, err := assemble(rules)
	if err != nil {
		return -1, fmt.Errorf("assembling the seccomp filter: %w", err)
	}
	// Without SPEC_ALLOW, older kernels turn on a Spectre mitigation that slows the run.
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW)
	if slices.ContainsFunc(rules, callRule.asks) {
		// Without WAIT_KILLABLE_RECV, each signal restarts a call that waits for the supervisor.
		// A caller that gets signals faster than answers would never finish.
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	}
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: (*unix.SockFilter)(unsafe.Pointer(&program[0]))}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&filter)))
	if errno == unix.EINVAL { // Linux before 5.19 has no WAIT_KILLABLE_RECV
		flags &^= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
		fd, _, errno = unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&filter)))
	}
	if errno != 0 {
		return -1, fmt.Errorf("loading the seccomp filter: %w", errno)
	}
	return int(fd), nil
}
