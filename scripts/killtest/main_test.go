package main

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestApproveSurvivesAFewKills(t *testing.T) {
	bin := t.TempDir()
	if out, err := exec.Command("go", "build", "-o", bin, "countersign/cmd/approve").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	var out strings.Builder
	if err := run(&out, filepath.Join(bin, "approve"), 3, rand.New(rand.NewPCG(1, 0))); err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(out.String(), "3 killed") {
		t.Errorf("got %q", &out)
	}
}

func TestCheckFindsWhatARecoveryGotWrong(t *testing.T) {
	p, err := newProject(t.TempDir(), "approve")
	if err != nil {
		t.Fatal(err)
	}
	var counts tally
	if err := p.check(&counts, "rolled back"); err != nil || counts.rolledBack != 1 {
		t.Errorf("an untouched workspace gave %v and %+v", err, counts)
	}
	if p.check(&counts, "finished") == nil {
		t.Error("a recovery that says it finished may change nothing")
	}
	if err := os.WriteFile(filepath.Join(p.dir, "stray.tmp"), []byte("left"), 0o644); err != nil {
		t.Fatal(err)
	}
	if p.check(&counts, "rolled back") == nil {
		t.Error("a stray file goes unnoticed")
	}
}
