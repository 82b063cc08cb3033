//go:build unix

package e2e

import (
	"bufio"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func interrupt(t *testing.T, agent *exec.Cmd) {
	t.Helper()
	if err := agent.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := agent.Wait(); agent.ProcessState.ExitCode() != 130 {
		t.Fatalf("agent ended with %v, want exit code 130", err)
	}
}

func TestInterruptEndsAStream(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(newScripted(reply{Text: "A first line.\n", Fault: "stall"}))
	defer server.Close()
	agent := newUser(t, "").command("agent", "--host", server.URL, "Why?")
	out, _ := agent.StdoutPipe()
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "A first line.\n" {
		t.Errorf("the answer did not stream: %q", line)
	}
	interrupt(t, agent)
}

func TestInterruptEndsATestRun(t *testing.T) {
	needPython(t)
	t.Parallel()
	u := newUser(t, "")
	shared := t.TempDir()
	lock := filepath.Join(shared, "lock")
	u.write(t, "test_slow.py", strings.ReplaceAll(`
import fcntl, os, time, unittest
class Slow(unittest.TestCase):
    def test_slow(self):
        held = open("HELD.new", "w")
        fcntl.flock(held, fcntl.LOCK_EX)
        os.rename("HELD.new", "HELD")
        time.sleep(100)
`, "HELD", lock))
	u.writeConfig(t, "sandbox: {write: ["+shared+"]}")
	agent := u.command("agent", "fix", "--engine", "search")
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	// The lock is held for just as long as the test's process lives.
	var held *os.File
	eventually(t, "the test starts", func() bool {
		held, _ = os.Open(lock)
		return held != nil
	})
	defer held.Close()
	interrupt(t, agent)
	eventually(t, "the test ends", func() bool { return syscall.Flock(int(held.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil })
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
