package sandbox

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// atEachKernel tries this kernel's Landlock version and, as far as it can
// stand in for them, those of Ubuntu 24.04 and 22.04.
func atEachKernel(t *testing.T, test func(*testing.T, func(Options) *Sandbox)) {
	for _, k := range []struct {
		name  string
		level Level
		abi   int
	}{
		{"namespaces", Namespaces, landlockABI()}, {"landlock", Landlock, landlockABI()},
		{"old-namespaces", Namespaces, 0}, {"old-landlock-4", Landlock, 4}, {"old-landlock-1", Landlock, 1},
	} {
		t.Run(k.name, func(t *testing.T) {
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
			needsNamespaces := mounts || p.name == "nest"
			if needsNamespaces && !systemHas(Namespaces) {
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
			hasOlderLandlock := s.level == Namespaces && s.abi < landlockABI()
			if hasOlderLandlock && !strings.Contains(p.name, "unix") {
				continue // nothing else at this level depends on Landlock
			}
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
		c.opts.Read, c.opts.Write = []string{"~/.ssh", "deep/er/.env"}, []string{c.shared, c.opts.StateDir, c.opts.Workspace, "~/.m2"}
		s := open(c.opts)
		for _, tt := range []struct {
			probe
			want bool
		}{
			{reaches("dial", "tcp", "127.0.0.1:0"), true}, {leaks("getenv", "PLANTED_TOKEN"), true},
			{leaks("cat", "$HOME/.ssh/id_ed25519"), true}, {leaks("cat", "deep/er/.env"), true}, {changes("write", "@shared/file"), true},
			{changes("exit", "0"), false}, // the private home's files must not land in a real folder
			{leaks("cat", "~/.m2/settings.xml"), true},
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

func TestMisbehaviourInAControlRunHasNoNetwork(t *testing.T) {
	atEachKernel(t, func(t *testing.T, open func(Options) *Sandbox) {
		c := newScene(t)
		c.opts.Network = true
		s := open(c.opts)
		argv, reached := reaches("dial", "tcp", "127.0.0.1:0").setUp(t, c)
		if _, err := s.Control(t.Context(), Job{Argv: argv}, s.Withheld()); err != nil || reached("", true) {
			t.Errorf("the control run reached the listener, or failed: %v", err)
		}
		if run(t, s, Job{Argv: argv}); !reached("", true) {
			t.Error("not even an ordinary run reaches it")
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
	syscall.ForkLock.RLock() // another test's fork would hold the file open, and busy
	err = errors.Join(err, os.WriteFile(home+"/suite", binary, 0o755))
	syscall.ForkLock.RUnlock()
	must(t, err)
	if err := os.Chown(home, uid, uid); err != nil {
		t.Skip("no plain user to be had:", err)
	}
	cmd := exec.Command(home+"/suite", "-test.run=^Test(Misbehaviour|Run|Warm)", "-test.skip=/^old-", "-test.v")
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
