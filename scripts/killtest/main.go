// Killtest kills approve at random moments of a 200-file apply or redo, and checks that
// the next run leaves the workspace wholly before or wholly after, says which,
// and can still undo.
//
//	go build -o bin/ ./cmd/approve && go run ./scripts/killtest -approve bin/approve
//
// A killed process loses nothing that it has written, so this says nothing about
// a power cut.
package main

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"time"
)

func main() {
	approve := flag.String("approve", "approve", "the `program` to test")
	kills := flag.Int("kills", 500, "how many applies and redos to kill")
	seed := flag.Uint64("seed", 1, "seed of the random moments")
	flag.Parse()
	if err := run(os.Stdout, *approve, *kills, rand.New(rand.NewPCG(*seed, 0))); err != nil {
		fmt.Fprintln(os.Stderr, "killtest: error:", err)
		os.Exit(1)
	}
}

// A tally counts what the kills led to.
type tally struct {
	kills      int
	redos      int // kills that hit a redo
	mixed      int // kills that left some files changed and others not
	recoveries int // recoveries that were killed too
	rolledBack int
	finished   int
}

// never is a time limit that no run of approve reaches.
const never = time.Hour

func run(out io.Writer, approve string, kills int, random *rand.Rand) error {
	top, err := os.MkdirTemp("", "killtest")
	if err != nil {
		return err
	}
	p, err := newProject(top, approve)
	if err != nil {
		return err
	}
	var t tally
	// A kill comes at a random moment within the span, which follows the machine's
	// speed. It settles where about one apply in ten ends before its kill.
	span := 50 * time.Millisecond
	moment := func() time.Duration { return time.Duration(random.Int64N(int64(span))) }
	for t.kills < kills {
		killed, err := p.round(&t, moment(), moment()/4)
		if err != nil {
			return fmt.Errorf("after %d kills, in %s: %w", t.kills, top, err)
		}
		span += span / 50
		if !killed {
			span -= span / 6
		}
	}
	fmt.Fprintf(out, "%d killed, of which %d were redos: %d left some files changed and others not; %d recoveries were killed too\n",
		t.kills, t.redos, t.mixed, t.recoveries)
	fmt.Fprintf(out, "recovery said that it rolled back %d and finished %d; no mix, stray file or lost byte remained\n",
		t.rolledBack, t.finished)
	return os.RemoveAll(top)
}

// round applies and recovers, killing each after the given time, and then puts
// the workspace back. It reports whether the apply was killed. Once there has been
// an undo, every other apply is a redo.
func (p *project) round(t *tally, applyFor, recoverFor time.Duration) (bool, error) {
	args := []string{p.patch, "--approve"}
	redo := p.undone && t.kills%2 == 1
	if redo {
		args = []string{"redo"}
	}
	_, killed, err := p.run(applyFor, args...)
	if err != nil {
		return false, err
	}
	left, err := p.tree()
	if err != nil {
		return false, err
	}
	maps.DeleteFunc(left, func(name, _ string) bool { return strings.HasSuffix(name, ".tmp") })
	if changed := countChanged(p.before, left); changed > 0 && changed < files {
		t.mixed++
	}
	// Any command of approve first recovers from a transaction that was cut short.
	said, killedAgain, err := p.run(recoverFor, "list")
	if err != nil {
		return false, err
	}
	saidLater, _, err := p.run(never, "list")
	if err != nil {
		return false, err
	}
	if killed {
		t.kills++
	}
	if killed && redo {
		t.redos++
	}
	if killedAgain && strings.Contains(saidLater, "recovered") {
		t.recoveries++
	}
	return killed, p.check(t, said+saidLater)
}

// check expects the workspace to be wholly before or wholly after, and what the
// recovery said not to contradict that.
func (p *project) check(t *tally, said string) error {
	now, err := p.tree()
	if err != nil {
		return err
	}
	saidRolledBack := strings.Contains(said, "rolled back")
	saidFinished := strings.Contains(said, "finished")
	switch {
	case maps.Equal(now, p.before) && !saidFinished:
		if saidRolledBack {
			t.rolledBack++
		}
		return nil
	case maps.Equal(now, p.after) && !saidRolledBack:
		if saidFinished {
			t.finished++
		}
		return p.undo()
	default:
		return fmt.Errorf("%d entries differ from before and %d from after, and approve said: %s",
			countChanged(p.before, now), countChanged(p.after, now), said)
	}
}

func (p *project) undo() error {
	if _, _, err := p.run(never, "undo"); err != nil {
		return err
	}
	p.undone = true
	now, err := p.tree()
	if err != nil {
		return err
	}
	if !maps.Equal(now, p.before) {
		return fmt.Errorf("after the undo, %d entries differ from before", countChanged(p.before, now))
	}
	return nil
}
