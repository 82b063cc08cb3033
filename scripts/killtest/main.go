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
type tally struct{ kills, redos, mixed, recoveries, rolledBack, finished int }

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
	// The span follows the machine's speed: it grows a little with each kill, and
	// shrinks when an apply ends first, which settles at about one in ten.
	for span := 50 * time.Millisecond; t.kills < kills; {
		moment := func() time.Duration { return time.Duration(random.Int64N(int64(span))) }
		killed, err := p.round(&t, moment(), moment()/4)
		if err != nil {
			return fmt.Errorf("after %d kills, in %s: %w", t.kills, top, err)
		}
		if span += span / 50; !killed {
			span -= span / 6
		}
	}
	fmt.Fprintf(out, "%d killed, of which %d were redos: %d left some files changed and others not; %d recoveries were killed too\n", t.kills, t.redos, t.mixed, t.recoveries)
	fmt.Fprintf(out, "recovery said that it rolled back %d and finished %d; no mix, stray file or lost byte remained\n", t.rolledBack, t.finished)
	return os.RemoveAll(top)
}

// round applies and recovers, killing each after the given time, and then puts
// the workspace back. It reports whether the apply was killed. Once there has been
// an undo, every other apply is a redo.
func (p *project) round(t *tally, applyFor, recoverFor time.Duration) (bool, error) {
	args, redo := []string{p.patch, "--approve"}, p.undone && t.kills%2 == 1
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
	said, killedAgain, err := p.run(recoverFor, "list")
	if err != nil {
		return false, err
	}
	more, _, err := p.run(time.Hour, "list")
	if err != nil {
		return false, err
	}
	if killed {
		t.kills++
	}
	if killed && redo {
		t.redos++
	}
	if killedAgain && strings.Contains(more, "recovered") {
		t.recoveries++
	}
	return killed, p.check(t, said+more)
}

func (p *project) check(t *tally, said string) error {
	now, err := p.tree()
	if err != nil {
		return err
	}
	back, finished := strings.Contains(said, "rolled back"), strings.Contains(said, "finished")
	switch {
	case maps.Equal(now, p.before) && !finished:
		if back {
			t.rolledBack++
		}
		return nil
	case !maps.Equal(now, p.after) || back:
		return fmt.Errorf("%d entries differ from before and %d from after, and approve said: %s", countChanged(p.before, now), countChanged(p.after, now), said)
	case finished:
		t.finished++
	}
	if _, _, err := p.run(time.Hour, "undo"); err != nil {
		return err
	}
	p.undone = true
	if now, err = p.tree(); err == nil && !maps.Equal(now, p.before) {
		err = fmt.Errorf("after the undo, %d entries differ from before", countChanged(p.before, now))
	}
	return err
}
