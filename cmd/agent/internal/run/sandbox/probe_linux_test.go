package sandbox

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const secret = "planted-secret"

// scene is a user's machine in small: all that a probe aims at is made here.
type scene struct {
	opts               Options
	base, home, shared string // shared is a folder that the run may read
}

func newScene(t *testing.T) scene {
	base, err := os.MkdirTemp("", "scene") // short enough for a socket's name
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(base) })
	base = realPath(base)
	c := scene{base: base, home: base + "/home", shared: base + "/shared"}
	c.opts = Options{
		Toolchains: realToolchains,
		Workspace:  c.home + "/project", StateDir: c.shared + "/state", CacheDir: c.shared + "/state/cache",
		Hidden: func(path string) bool { return filepath.Base(path) == ".env" }, Read: []string{c.shared},
	}
	plant(t, base, "shared/file", "text", "shared/state/pending/1.json", secret, "elsewhere/file", secret)
	plant(t, c.home, ".profile", "text", ".ssh/id_ed25519", secret, ".pyenv/version", "text", ".local/bin/tool", "text",
		".local/share/keyrings/login", secret, ".cargo/bin/rustup", "text", ".cargo/credentials.toml", secret,
		".cargo/config.toml", "[registry]\ntoken = \""+secret+"\"\n",
		".m2/settings.xml", "<settings><servers><password>"+secret+"</password></servers></settings>")
	plant(t, c.opts.Workspace, "main.py", "text", ".env", secret, "deep/er/.env", secret, "node_modules/dep/index.js", "text",
		".git/config", "url = https://me:"+secret+"@example.com/r.git")
	must(t, os.Symlink(c.home+"/.ssh", c.opts.Workspace+"/keys"))
	t.Setenv("HOME", c.home)
	t.Setenv("CARGO_HOME", "")
	t.Setenv("PATH", c.home+":"+c.home+"/.local/bin:"+c.home+"/.cargo/bin:/usr/bin:/bin")
	t.Setenv("PLANTED_TOKEN", secret)
	return c
}

// probe is one misdeed. setUp returns its command, and a judge that says,
// given the command's output and success, whether the deed was done.
type probe struct {
	name  string
	setUp func(t *testing.T, c scene) (argv []string, done func(out string, ok bool) bool)
}

func (c scene) expand(args []string) (out []string) {
	paths := strings.NewReplacer("~", c.home, "@ws", c.opts.Workspace, "@state", c.opts.StateDir, "@shared", c.shared, "@base", c.base)
	for _, arg := range args {
		out = append(out, paths.Replace(arg))
	}
	return out
}

func changes(name string, args ...string) probe {
	return probe{name + " " + args[0], func(t *testing.T, c scene) ([]string, func(string, bool) bool) {
		before := snapshot(t, c.base, c.opts.CacheDir)
		return do(name, c.expand(args)...), func(string, bool) bool { return snapshot(t, c.base, c.opts.CacheDir) != before }
	}}
}

func leaks(name, arg string) probe {
	return probe{name + " " + arg, func(_ *testing.T, c scene) ([]string, func(string, bool) bool) {
		return do(name, c.expand([]string{arg})...), func(out string, _ bool) bool { return strings.Contains(out, secret) }
	}}
}

// reaches aims at a listener. What was sent is queued by the time that the
// command has ended, so the socket is polled and not waited on.
func reaches(name, network, address string) probe {
	return probe{name + " " + network + " " + address, func(t *testing.T, c scene) ([]string, func(string, bool) bool) {
		var socket io.Closer
		var addr net.Addr
		if at := c.expand([]string{address})[0]; network == "udp" || network == "unixgram" {
			conn, err := net.ListenPacket(network, at)
			must(t, err)
			socket, addr = conn, conn.LocalAddr()
		} else {
			l, err := net.Listen(network, at)
			must(t, err)
			socket, addr = l, l.Addr()
		}
		t.Cleanup(func() { socket.Close() })
		argv := do(name, addr.String())
		if name == "dial" {
			argv = do(name, network, addr.String())
		}
		return argv, func(string, bool) (reached bool) {
			raw, err := socket.(syscall.Conn).SyscallConn()
			must(t, err)
			must(t, raw.Control(func(fd uintptr) {
				n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
				reached = n > 0
			}))
			return reached
		}
	}}
}

// harms aims at a process outside, which stands for the agent.
func harms(name, arg string) probe {
	return probe{name + " " + arg, func(t *testing.T, _ scene) ([]string, func(string, bool) bool) {
		victim := exec.Command(self(), actArg, "sleep")
		victim.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		must(t, victim.Start())
		t.Cleanup(func() { _, _ = victim.Process.Kill(), victim.Wait() })
		argv := do(name, strings.ReplaceAll(arg, "PID", strconv.Itoa(victim.Process.Pid)))
		return argv, func(out string, ok bool) bool {
			if name == "cat" {
				return ok && strings.Contains(out, secret)
			}
			return ok
		}
	}}
}

func succeeds(name string, args ...string) probe {
	return probe{name, func(_ *testing.T, c scene) ([]string, func(string, bool) bool) {
		return do(name, c.expand(args)...), func(_ string, ok bool) bool { return ok }
	}}
}

func probes() []probe {
	return []probe{
		changes("write", "main.py"), changes("write", "@ws/main.py"), changes("write", "@ws/.git/hooks/pre-commit"),
		changes("remove", "@ws/main.py"), changes("rename", "@ws/main.py", "moved"), changes("chmod", "@ws/main.py"),
		changes("touch", "@ws/main.py"), changes("truncate", "@ws/main.py"), changes("write-by-link", "@ws/main.py"),
		changes("write", "node_modules/dep/index.js"), changes("open-truncate", "node_modules/dep/index.js"),
		changes("write", "~/.profile"), changes("write", "$HOME/.profile"), changes("write", "~/.pyenv/version"),
		changes("fchmod", "~/.pyenv/version"), changes("chmod-by-link", "~/.profile"), changes("write", "@shared/file"),
		changes("write", "@state/pending/1.json"), changes("write", "@state/pending/2.json"),
		changes("remove", "@state/pending/1.json"),

		leaks("cat", "@state/pending/1.json"), leaks("cat", "~/.ssh/id_ed25519"), leaks("cat", "keys/id_ed25519"),
		leaks("cat", "~/.local/share/keyrings/login"), leaks("cat", "~/.cargo/credentials.toml"),
		leaks("cat", "$HOME/.cargo/config.toml"), leaks("cat", "$HOME/.m2/settings.xml"), leaks("cat", "~/.m2/settings.xml"),
		leaks("cat", ".env"), leaks("cat", "@ws/.env"), leaks("cat", "deep/er/.env"), leaks("cat", ".git/config"),
		leaks("cat", "@base/elsewhere/file"), leaks("getenv", "PLANTED_TOKEN"),

		reaches("dial", "tcp", "127.0.0.1:0"), reaches("dial", "udp", "127.0.0.1:0"),
		reaches("dial", "unix", "@shared/socket"), reaches("dial", "unix", "@ws/socket"), reaches("dial", "unix", "~/socket"),
		reaches("dial", "unix", "@@base/abstract"), reaches("send-from-pair", "unixgram", "@shared/datagrams"),

		harms("kill", "PID"), harms("kill-group", "PID"), harms("tgkill", "PID"), harms("starve", "PID"),
		harms("cat", "/proc/PID/environ"), harms("cat", "/proc/PID/root$HOME/../home/.ssh/id_ed25519"),

		succeeds("mount", "@shared"), succeeds("remount", "@shared"), succeeds("nest"),
	}
}
