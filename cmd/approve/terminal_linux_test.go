package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"countersign/internal/cli"
)

// A terminal is the person's end of a pseudo-terminal on which approve runs.
type terminal struct {
	t      *testing.T
	keys   *os.File
	screen *bufio.Reader
	code   chan int
}

func (p project) onTerminal(t *testing.T, args ...string) terminal {
	t.Setenv("TERM", "xterm")
	keys, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Skipf("there are no pseudo-terminals: %v", err)
	}
	t.Cleanup(func() { keys.Close() })
	must(t, unix.IoctlSetPointerInt(int(keys.Fd()), unix.TIOCSPTLCK, 0))
	must(t, unix.IoctlSetWinsize(int(keys.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 60}))
	number, err := unix.IoctlGetInt(int(keys.Fd()), unix.TIOCGPTN)
	must(t, err)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	term := terminal{t, keys, bufio.NewReader(keys), make(chan int, 1)}
	go func() {
		defer tty.Close()
		term.code <- run(cli.Streams{In: tty, Out: tty, Err: tty}, p.args(args...))
	}()
	return term
}

// await returns what appears up to the next prompt, or until approve ends.
func (term terminal) await() string {
	var shown strings.Builder
	for !strings.HasSuffix(shown.String(), "[a/r/L] ") && !strings.HasSuffix(shown.String(), "(optional): ") {
		c, err := term.screen.ReadByte()
		if err != nil {
			break
		}
		shown.WriteByte(c)
	}
	return shown.String()
}

func (term terminal) finish(keys string, wantCode int, want string) {
	term.t.Helper()
	fmt.Fprint(term.keys, keys)
	if got, code := term.await(), <-term.code; code != wantCode || !strings.Contains(got, want) {
		term.t.Errorf("got %d and %q, want %d and %q", code, got, wantCode, want)
	}
}

func TestInteractive(t *testing.T) {
	noUserConfig(t)
	p := newProject(t, map[string]string{"a": "1"})
	p.propose(change("a", "1", "1", "2"))
	ask := func() terminal {
		term := p.onTerminal(t, "-i")
		term.await()
		return term
	}
	ask().finish("\n", 0, "Left as it is")
	ask().finish("\x04", 0, "Left as it is")

	term := ask()
	fmt.Fprint(term.keys, "maybe\nr\n")
	term.await()
	term.await()
	term.finish("too big\n", 0, "Rejected")
	if log := p.approve("log"); !strings.Contains(log, "too big") {
		t.Errorf("the log lacks the reason: %s", log)
	}

	// While it waits, other commands run, and what they do is honoured.
	p.propose(change("a", "1", "1", "2"))
	term = ask()
	p.approve("reject")
	term.finish("a\n", cli.NotAchieved, sayNoPending)
	p.wantFiles(map[string]string{"a": "1"}, "before any approval")

	p.propose(change("a", "1", "1", "shown"))
	term = ask()
	p.approve(p.propose(change("a", "1", "1", "previewed since")))
	term.finish("a\n", 0, "Approved and applied: a")
	p.wantFiles(map[string]string{"a": "shown"}, "after the approval")
}

func TestPatchOnATerminal(t *testing.T) {
	noUserConfig(t)
	p := newProject(t, nil)
	p.propose(change("a", "", "", "\x1b[2J"+strings.Repeat("x", 60)))
	t.Setenv("NO_COLOR", "")
	p.onTerminal(t, "--patch").finish("", 0, "\x1b[32m<ESC>[2J")
	t.Setenv("NO_COLOR", "1")
	p.onTerminal(t, "--patch").finish("", 0, "@@\r\n+<ESC>[2J"+strings.Repeat("x", 50)+"\r\n> xxxxxxxxxx\r\n")
}
