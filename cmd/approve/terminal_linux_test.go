package main

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"countersign/internal/cli"
	"countersign/proposal"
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
	endsWith := func(prompt string) bool { return strings.HasSuffix(shown.String(), prompt) }
	for !slices.ContainsFunc([]string{"/L] ", "/?] ", "(optional): "}, endsWith) {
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

func TestPick(t *testing.T) {
	noUserConfig(t)
	gap := strings.Repeat("same\n", 7)
	before := map[string]string{"a": "1\n" + gap + "2\n" + gap + "3\n", "b": "1\n" + gap + "2\n", "c": "1\n"}
	pick := func(answers ...string) (project, terminal, string) {
		p := newProject(t, before)
		var changes []proposal.Change
		for _, name := range []string{"a", "b", "c"} {
			changes = append(changes, change(name, before[name], before[name], strings.NewReplacer("1", "x", "2", "y", "3", "z").Replace(before[name])))
		}
		p.propose(changes...)
		term := p.onTerminal(t, "-i")
		shown := term.await()
		for _, answer := range append([]string{"p"}, answers...) {
			fmt.Fprint(term.keys, answer)
			if answer != "\x04" {
				fmt.Fprintln(term.keys)
			}
			shown = term.await()
		}
		return p, term, shown
	}

	p, term, shown := pick("n", "what", "a", "d", "y")
	if !strings.Contains(shown, "not-tested") || !strings.Contains(shown, " try ") {
		t.Errorf("the part's preview is %q", shown)
	}
	term.finish("a\n", 0, "Approved and applied: c")
	p.wantFiles(map[string]string{"a": "1\n" + gap + "y\n" + gap + "z\n", "b": before["b"], "c": "x\n"}, "after the part")

	for want, answers := range map[string][]string{"Nothing was taken": {"q"}, "That is the whole": {"a", "a", "y"}, "Left as it is": {"y", "\x04"}} {
		p, term, shown := pick(answers...)
		if term.finish("\n", 0, ""); !strings.Contains(shown, want) {
			t.Errorf("after %q, got %q, want %q", answers, shown, want)
		}
		if pending := strings.Count(p.approve("list", "--json"), `"id"`); pending != 1 {
			t.Errorf("after %q, %d proposals are pending", answers, pending)
		}
	}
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
