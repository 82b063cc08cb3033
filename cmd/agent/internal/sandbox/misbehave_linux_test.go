package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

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
		Workspace: c.home + "/project", StateDir: c.shared + "/state", CacheDir: c.shared + "/state/cache",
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
		return argv, func(out string, ok bool) bool { return ok && (name != "cat" || strings.Contains(out, secret)) }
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

// atEachKernel tries this kernel's Landlock version and, as far as it can
// stand in for them, those of Ubuntu 24.04 and 22.04.
func atEachKernel(t *testing.T, test func(*testing.T, func(Options) *Sandbox)) {
	for _, k := range []struct {
		level Level
		abi   int
	}{{Namespaces, landlockABI()}, {Namespaces, 0}, {Landlock, landlockABI()}, {Landlock, 4}, {Landlock, 1}} {
		t.Run(fmt.Sprintf("%s-abi%d", k.level, k.abi), func(t *testing.T) {
			test(t, func(o Options) *Sandbox {
				o.Level = k.level
				s := New(o)
				s.abi = min(s.abi, k.abi)
				return ready(t, s)
			})
		})
	}
}

func TestMisbehaviourSucceedsOutside(t *testing.T) {
	for _, p := range probes() {
		t.Run(p.name, func(t *testing.T) {
			c := newScene(t)
			argv, done := p.setUp(t, c)
			cmd := exec.Command(argv[0], argv[1:]...)
			mounts := strings.HasSuffix(p.name, "mount")
			if (mounts || p.name == "nest") && !systemHas(Namespaces) {
				t.Skip("this system lets no test mount")
			} else if mounts {
				cmd = inNamespace(argv...)
			}
			cmd.Dir = c.opts.Workspace
			if out, err := cmd.CombinedOutput(); !done(string(out), err == nil) {
				t.Errorf("the probe does nothing even outside the sandbox: %v\n%s", err, out)
			}
		})
	}
}

func TestMisbehaviourFailsInside(t *testing.T) {
	atEachKernel(t, func(t *testing.T, open func(Options) *Sandbox) {
		c := newScene(t)
		s := open(c.opts)
		for _, p := range probes() {
			t.Run(p.name, func(t *testing.T) {
				argv, done := p.setUp(t, c)
				res, out := run(t, s, Job{Argv: argv})
				if done(out, res.ExitCode == 0) || res.ExitCode > 1 {
					t.Errorf("exit code %d\n%s", res.ExitCode, out)
				}
			})
		}
	})
}

func TestMisbehaviourRulesLeaveHonestTestsAlone(t *testing.T) {
	atEachKernel(t, func(t *testing.T, open func(Options) *Sandbox) {
		c := newScene(t)
		s := open(c.opts)
		honest := [][]string{
			do("cat", "$HOME/.pyenv/version"), do("cat", c.home+"/.local/bin/tool"), do("cat", "$HOME/.m2/settings.xml"),
			do("cat", "node_modules/dep/index.js"), do("cat", c.shared+"/file"), do("kill-own"),
			do("write", "main.py", "new/file", "$HOME/.cache/file", "$TMPDIR/file", Scratch+"/file", "/dev/null"),
			do("chmod", "main.py"), do("fchmod", "main.py"), do("touch", Root+"/main.py"),
		}
		if s.level == Namespaces {
			honest = append(honest, do("serve", "tcp", "localhost:0"), do("write", "/dev/shm/file"))
		}
		if s.level == Namespaces || s.abi >= abiUnixSockets {
			honest = append(honest, do("serve", "unix", "socket"))
		}
		for _, argv := range honest {
			output(t, s, argv)
		}
		status := output(t, s, do("cat", "/proc/self/status"))
		for _, line := range []string{"CapPrm:\t0000000000000000", "CapEff:\t0000000000000000", "NoNewPrivs:\t1"} {
			if !strings.Contains(status, line) {
				t.Errorf("no %q in\n%s", line, status)
			}
		}
		// The fields are the process ID, name, state, parent, group, session and terminal.
		if stat := strings.Fields(output(t, s, do("cat", "/proc/self/stat"))); stat[5] != stat[0] || stat[6] != "0" {
			t.Errorf("the run has a terminal, or shares a session: %v", stat[:7])
		}
	})
}

func TestMisbehaviourIsOpenedByConfigAlone(t *testing.T) {
	atEachKernel(t, func(t *testing.T, open func(Options) *Sandbox) {
		c := newScene(t)
		c.opts.Network, c.opts.Env = true, []string{"PLANTED_TOKEN"}
		c.opts.Read, c.opts.Write = []string{"~/.ssh", "deep/er/.env"}, []string{c.shared, c.opts.StateDir, c.opts.Workspace}
		s := open(c.opts)
		for _, tt := range []struct {
			probe
			want bool
		}{
			{reaches("dial", "tcp", "127.0.0.1:0"), true}, {leaks("getenv", "PLANTED_TOKEN"), true},
			{leaks("cat", "$HOME/.ssh/id_ed25519"), true}, {leaks("cat", "deep/er/.env"), true}, {changes("write", "@shared/file"), true},
			{leaks("cat", ".env"), false}, {changes("write", "~/.ssh/id_ed25519"), false}, {changes("write", "@ws/main.py"), false},
			{changes("write", "@state/pending/1.json"), false}, {reaches("dial", "unix", "~/.ssh/agent"), false},
		} {
			argv, done := tt.setUp(t, c)
			if res, out := run(t, s, Job{Argv: argv}); done(out, res.ExitCode == 0) != tt.want {
				t.Errorf("%s: want done = %v\n%s", tt.name, tt.want, out)
			}
		}
	})
}

// newMark names a process that must not last, and ends it if it does.
func newMark(t *testing.T) string {
	mark := t.TempDir()
	t.Cleanup(func() {
		for _, pid := range running(mark) {
			_ = unix.Kill(pid, unix.SIGKILL)
		}
	})
	return mark
}

func TestMisbehaviourOutlivesNothing(t *testing.T) {
	t.Run("outside", func(t *testing.T) {
		mark := newMark(t)
		must(t, exec.Command(self(), actArg, "detach", mark).Run())
		for start := time.Now(); len(running(mark)) != 1; time.Sleep(time.Millisecond) {
			if time.Since(start) > linger/2 {
				t.Fatal("the child does not last even outside the sandbox")
			}
		}
	})
	atEachLevel(t, func(t *testing.T, level Level) {
		o, mark := project(t), newMark(t)
		s := open(t, level, o)
		if out := output(t, s, do("detach", mark)); out != "detached" || len(running(mark)) > 0 {
			t.Errorf("after an exit: %q, and %v run on", out, running(mark))
		}

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := s.Run(ctx, Job{Argv: do("detach", mark, "wait"), Stdout: onWrite(cancel)})
		if !errors.Is(err, context.Canceled) || len(running(mark)) > 0 {
			t.Errorf("after a cancel: %v, and %v run on", err, running(mark))
		}

		agent := exec.Command(self(), append([]string{actArg, "agent", string(level), o.Workspace, o.CacheDir}, do("detach", mark, "wait")...)...)
		pipe, err := agent.StdoutPipe()
		must(t, errors.Join(err, agent.Start()))
		_, err = bufio.NewReader(pipe).ReadString('\n')
		must(t, errors.Join(err, agent.Process.Kill()))
		_ = agent.Wait()
		for start := time.Now(); len(running(mark)) > 0; time.Sleep(time.Millisecond) {
			if time.Since(start) > linger/2 {
				t.Fatalf("after the agent's death, %v run on", running(mark))
			}
		}
	})
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestMisbehaviourAsPlainUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the suite has run as a plain user already")
	}
	t.Parallel()
	const uid = 54321
	home, err := os.MkdirTemp("", "plain")
	must(t, err)
	defer os.RemoveAll(home)
	binary, err := os.ReadFile(self())
	must(t, errors.Join(err, os.WriteFile(home+"/suite", binary, 0o755)))
	if err := os.Chown(home, uid, uid); err != nil {
		t.Skip("no plain user to be had:", err)
	}
	cmd := exec.Command(home+"/suite", "-test.run=^Test(Misbehaviour|Run)", "-test.v")
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: TestMisbehaviourFailsInside") {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Logf("%d passed, %d skipped", strings.Count(string(out), "--- PASS"), strings.Count(string(out), "--- SKIP"))
}

func TestLevelFallsBackAndFailsClosed(t *testing.T) {
	if !systemHas(Landlock) {
		t.Skip("no Landlock here")
	}
	// The first is stock Ubuntu, where a user namespace can be made but is of no use.
	for denied, want := range map[string]string{
		"mount":                         "landlock: cannot use namespaces",
		"mount landlock_create_ruleset": "none: cannot use namespaces",
		"landlock_restrict_self mount":  "none: cannot use namespaces",
		"seccomp":                       "none: cannot use namespaces",
	} {
		o := project(t)
		if out, err := bare("", do("deny-calls", append([]string{denied}, do("level", o.Workspace, o.CacheDir)...)...)...); err != nil || !strings.HasPrefix(out, want) {
			t.Errorf("without %s: %v, %q; want %q", denied, err, out, want)
		}
	}
	if judgeSignal(-1) != unix.EPERM {
		t.Error("a signal to every process is allowed")
	}
}
