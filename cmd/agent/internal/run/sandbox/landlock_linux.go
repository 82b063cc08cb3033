package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The Landlock versions that brought what the sandbox relies on. Below each,
// the seccomp filter denies what Landlock cannot judge.
const (
	abiRename      = 2
	abiTruncate    = 3
	abiDeviceIoctl = 5
	abiScopes      = 6
)

const (
	readRights = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	fileRights = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate |
		ll.AccessFSIoctlDev | ll.AccessFSResolveUnix
)

func landlockABI() int {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	return abi
}

// handledRights is every right over files that a version of Landlock knows.
func handledRights(abi int) landlock.AccessFSSet {
	rights := landlock.V1.HandledAccessFS
	for since, right := range map[int]landlock.AccessFSSet{
		abiRename: ll.AccessFSRefer, abiTruncate: ll.AccessFSTruncate,
		abiDeviceIoctl: ll.AccessFSIoctlDev, abiUnixSockets: ll.AccessFSResolveUnix,
	} {
		if abi >= since {
			rights |= right
		}
	}
	return rights
}

// restrictPaths puts this thread under Landlock. There is no best effort: what
// the kernel's version promises is enforced, or nothing runs.
func (p *plan) restrictPaths() error {
	config := landlock.Config{HandledAccessFS: handledRights(p.ABI)}
	if p.ABI >= abiScopes {
		config.Scoped = ll.ScopeAbstractUnixSocket | ll.ScopeSignal
	}
	var rules []landlock.Rule
	allow := func(name string, dir bool, rights landlock.AccessFSSet) {
		if !dir {
			rights &= fileRights
		}
		if rights &= config.HandledAccessFS; rights != 0 {
			rules = append(rules, landlock.PathAccess(rights, name).IgnoreIfMissing())
		}
	}
	switch {
	case p.Level == Landlock:
		p.Policy.set("/dev", closed)
		for _, name := range harmlessDevices() {
			allow(name, false, fileRights)
		}
		p.Policy.allowList(allow)
	case p.ABI >= abiUnixSockets:
		// The mounts do the rest.
		config.HandledAccessFS = ll.AccessFSResolveUnix | ll.AccessFSRefer
		allow("/", true, ll.AccessFSRefer)
		for name, a := range p.Policy.Rules {
			if a == writable {
				allow(name, isDir(name), ll.AccessFSResolveUnix)
			}
		}
	default:
		return nil
	}
	fd, flags, err := config.NewRulesetFD(rules...)
	if err == nil {
		defer unix.Close(fd)
		err = ll.LandlockRestrictSelf(fd, flags)
	}
	if err != nil {
		return fmt.Errorf("applying Landlock: %w", err)
	}
	return nil
}

// allowList turns the policy into grants. Landlock cannot take back a right
// under a folder that has it, so such a folder is granted entry by entry.
func (p *policy) allowList(allow func(name string, dir bool, rights landlock.AccessFSSet)) {
	rules := p.ordered()
	var grant func(name string, dir bool, a access)
	grant = func(name string, dir bool, a access) {
		narrowed := slices.ContainsFunc(rules, func(rule string) bool {
			liesBelow := rule != name && within(name, rule)
			mayGrantLess := p.Rules[rule] != a && p.Rules[rule] != writable
			return liesBelow && mayGrantLess
		})
		switch {
		case !narrowed && a == writable:
			allow(name, dir, ^landlock.AccessFSSet(ll.AccessFSMakeChar|ll.AccessFSMakeBlock))
		case !narrowed:
			allow(name, dir, readRights)
		default:
			if slices.Contains(p.Beside, name) {
				allow(name, true, ll.AccessFSReadDir) // tools list a project's folder
			}
			entries, _ := os.ReadDir(name)
			for _, entry := range entries {
				child := filepath.Join(name, entry.Name())
				if !slices.Contains(rules, child) && entry.Type() != fs.ModeSymlink {
					grant(child, entry.IsDir(), a)
				}
			}
		}
	}
	grant("/", true, readable)
	for _, name := range rules {
		if p.Rules[name] != closed {
			grant(name, isDir(name), p.Rules[name])
		}
	}
}
