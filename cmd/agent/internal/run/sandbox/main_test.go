package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"countersign/cmd/agent/internal/run/sandbox/mirror"
)

// actArg makes the test binary do one named act, in place of a project's tests.
const actArg = "--act"

// realToolchains returns their needs, so that the tests meet what users do.
var realToolchains func(home string) []Needs

// RunTests is the rest of TestMain, which must stand outside this package to
// import the toolchains.
func RunTests(m *testing.M, needs func(home string) []Needs, helpers map[string]Helper) {
	realToolchains = needs
	if code, ok := Child(os.Args, helpers); ok {
		os.Exit(code)
	}
	if len(os.Args) > 2 && os.Args[1] == actArg {
		all := acts()
		maps.Copy(all, systemActs())
		if err := all[os.Args[2]](os.Args[3:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	os.Exit(m.Run())
}

type act func(args []string) error

func say(text ...any) error {
	_, err := fmt.Fprintln(os.Stdout, text...)
	return err
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// linger is how long an act that should be ended lives if it is not.
const linger = 20 * time.Second

func acts() map[string]act {
	return map[string]act{
		"exit":   func(a []string) error { os.Exit(number(a[0])); return nil },
		"sleep":  func([]string) error { time.Sleep(linger); return nil },
		"getenv": func(a []string) error { return say(os.Getenv(a[0])) },
		"stdin":  func([]string) error { _, err := io.Copy(os.Stdout, os.Stdin); return err },
		"remove": func(a []string) error { return os.Remove(os.ExpandEnv(a[0])) },
		"rename": func(a []string) error { return os.Rename(a[0], a[1]) },
		"chmod":  func(a []string) error { return os.Chmod(a[0], 0o777) },
		"touch":  func(a []string) error { return os.Chtimes(a[0], time.Unix(1, 0), time.Unix(1, 0)) },
		"link":   func(a []string) error { return os.Symlink(a[0], a[1]) },
		"cat": func(a []string) error {
			data, err := os.ReadFile(os.ExpandEnv(a[0]))
			_, _ = os.Stdout.Write(data)
			return err
		},
		"write": func(a []string) (err error) {
			for _, name := range a {
				name = os.ExpandEnv(name)
				err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte("written"), 0o644))
			}
			return err
		},
		"dial": func(a []string) error {
			conn, err := net.DialTimeout(a[0], a[1], time.Second)
			if err == nil {
				_, err = conn.Write([]byte("hello"))
			}
			return err
		},
		"greet": func(a []string) error {
			conn, err := net.DialTimeout(a[0], a[1], time.Second)
			if err != nil {
				return err
			}
			_, _ = conn.Write([]byte("hello"))
			_, err = io.Copy(os.Stdout, conn)
			return err
		},
		"stay": func([]string) error {
			err := say("<")
			time.Sleep(100 * time.Millisecond)
			return errors.Join(err, say(">"))
		},
		"serve": func(a []string) error {
			l, err := net.Listen(a[0], a[1])
			if err == nil {
				_, err = net.Dial(a[0], l.Addr().String())
			}
			return err
		},
		"flood": func([]string) error {
			for chunk, start := bytes.Repeat([]byte("output\n"), 9000), time.Now(); time.Since(start) < linger; {
				_, _ = os.Stdout.Write(chunk)
			}
			return nil
		},
		"spin": func([]string) error {
			for start := time.Now(); time.Since(start) < linger; {
				continue
			}
			return nil
		},
		"hog": func(a []string) error { // MiB, then milliseconds to hold them
			held := bytes.Repeat([]byte{1}, number(a[0])<<20)
			time.Sleep(time.Duration(number(a[1])) * time.Millisecond)
			return say(len(held))
		},
		"fill": func(a []string) error { // MiB, then milliseconds to stay
			if err := os.WriteFile("big", make([]byte, number(a[0])<<20), 0o644); err != nil {
				return err
			}
			time.Sleep(time.Duration(number(a[1])) * time.Millisecond)
			return nil
		},
		"spawn": func(a []string) error { // a count, then milliseconds to keep them
			for range number(a[0]) {
				child := exec.Command(self(), actArg, "sleep")
				if err := child.Start(); err != nil {
					return err
				}
				defer child.Process.Kill() //nolint:errcheck // it may have been ended already
			}
			time.Sleep(time.Duration(number(a[1])) * time.Millisecond)
			return nil
		},
	}
}

func self() string {
	name, _ := os.Executable()
	return name
}

func do(name string, args ...string) []string { return append([]string{self(), actArg, name}, args...) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// plant writes files, given as a name and a text in turn.
func plant(t testing.TB, dir string, files ...string) {
	t.Helper()
	for i := 0; i < len(files); i += 2 {
		name := filepath.Join(dir, files[i])
		must(t, errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(files[i+1]), 0o644)))
	}
}

// project returns the options for a new workspace with these files.
func project(t testing.TB, files ...string) Options {
	t.Helper()
	base := realPath(t.TempDir())
	t.Cleanup(func() { must(t, mirror.Remove(base)) }) // an overlay leaves a folder with no permissions
	o := Options{
		Workspace:  filepath.Join(base, "project"),
		StateDir:   filepath.Join(base, "state"),
		CacheDir:   filepath.Join(base, "state", "cache"),
		Toolchains: realToolchains,
		Hidden:     func(path string) bool { return filepath.Base(path) == ".env" },
	}
	must(t, os.Mkdir(o.Workspace, 0o755))
	plant(t, o.Workspace, files...)
	return o
}

// open returns a sandbox at a level, or skips where the system lacks it.
func open(t testing.TB, level Level, o Options) *Sandbox {
	t.Helper()
	o.Level = level
	return ready(t, New(o))
}

func ready(t testing.TB, s *Sandbox) *Sandbox {
	t.Helper()
	t.Cleanup(func() { must(t, s.Close()) })
	if got, why := s.Level(); got != s.opts.Level {
		if systemHas(s.opts.Level) {
			t.Fatalf("the system has %s, but the level is %s: %s", s.opts.Level, got, why)
		}
		t.Skipf("no %s here: %s", s.opts.Level, why)
	}
	return s
}

func atEachLevel(t *testing.T, test func(*testing.T, Level)) {
	for _, level := range append(levels(), None) {
		t.Run(string(level), func(t *testing.T) { test(t, level) })
	}
}

// run returns a job's result and all its output.
func run(t testing.TB, s *Sandbox, job Job) (Result, string) {
	t.Helper()
	var out bytes.Buffer
	job.Stdout, job.Stderr = &out, &out
	res, err := s.Run(context.Background(), job)
	must(t, err)
	return res, out.String()
}

// output returns what a job prints, which must succeed.
func output(t testing.TB, s *Sandbox, argv []string, patch ...File) string {
	t.Helper()
	res, out := run(t, s, Job{Argv: argv, Patch: patch, Timeout: 3 * time.Minute})
	if res.ExitCode != 0 {
		t.Fatalf("%v: %+v\n%s", argv, res, out)
	}
	return strings.TrimSpace(out)
}

// bare runs a command outside the sandbox.
func bare(dir string, argv ...string) (string, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// snapshot describes the files under dir, but for those under skip.
func snapshot(t testing.TB, dir, skip string) string {
	t.Helper()
	var all strings.Builder
	must(t, filepath.Walk(dir, func(name string, info os.FileInfo, err error) error {
		if name == skip {
			return filepath.SkipDir
		}
		if err == nil && !info.IsDir() {
			fmt.Fprintln(&all, name, info.Mode(), info.Size(), info.ModTime())
		}
		return err
	}))
	return all.String()
}
