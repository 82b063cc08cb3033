//go:build unix

package history

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
)

// newOrigin has two commits, each of which writes more files than git may exit for.
func newOrigin(t *testing.T) project {
	files := func(text string) testproject.Files {
		files := testproject.Files{"top": text}
		for n := range 2 * maxExits {
			files[fmt.Sprint("deep/", n)] = fmt.Sprint(n, text)
		}
		return files
	}
	p := newProject(t, files("old\n"))
	p.git("config", "uploadpack.allowFilter", "true")
	testproject.Write(t, p.dir, files("new\n"))
	p.commit("Second")
	return p
}

func (p project) clone(flags ...string) project {
	dir := p.TempDir()
	p.git(slices.Concat([]string{"clone"}, flags, []string{"file://" + p.dir, dir})...)
	return project{p.T, dir}
}

func wantNothingUncommitted(t *testing.T, r *Repository) {
	t.Helper()
	if files, diff := (View{r, "."}).Changes(9, 1000); files != nil {
		t.Errorf("uncommitted are %v:\n%s", files, diff)
	}
}

func TestASparseCheckoutHasDeletedNothing(t *testing.T) {
	for _, index := range []string{"--no-sparse-index", "--sparse-index"} {
		p := newOrigin(t).clone("--sparse")
		p.git("sparse-checkout", "reapply", index)
		r := p.open()
		wantNothingUncommitted(t, r)
		if since := r.Since(r.Commits(2)[1]); !slices.Equal(since, []string{"top"}) || r.Gaps() != nil {
			t.Errorf("with %s, %v have changed; the gaps are %v", index, since, r.Gaps())
		}
	}
}

func TestWhatAPartialCloneLacksIsNotTakenToBeNew(t *testing.T) {
	for _, filter := range []string{"blob:none", "tree:0"} {
		p := newOrigin(t).clone("--filter=" + filter)
		r := p.open()
		wantNothingUncommitted(t, r)
		_, diff, err := View{r, "."}.Diff("HEAD", 1<<20)
		if err != nil || strings.Contains(diff, "/dev/null") {
			t.Errorf("with %s the diff is %s, %v", filter, diff, err)
		}
		commits := r.Commits(2)
		if _, exists, mayShow := r.Text(commits[1], "top", "new\n"); !exists || mayShow {
			t.Errorf("with %s the old version exists: %v, and may be shown: %v", filter, exists, mayShow)
		}
		if text, _, _ := r.Text(commits[0], "top", "edited\n"); text != "new\n" {
			t.Errorf("with %s the version that is there reads %q", filter, text)
		}
		if gaps := r.Gaps(); len(gaps) != 1 || !strings.Contains(gaps[0], "partial clone") {
			t.Errorf("with %s the gaps are %v", filter, gaps)
		}
	}
}

func TestAShallowCloneIsKnown(t *testing.T) {
	origin := newOrigin(t)
	if origin.open().IsShallow(9) || !origin.clone("--depth=1").open().IsShallow(9) {
		t.Error("only the clone is shallow")
	}
}

func TestASubmoduleIsReadAsAFolder(t *testing.T) {
	p := newProject(t, nil)
	p.git("-c", "protocol.file.allow=always", "submodule", "add", newOrigin(t).dir, "lib")
	p.git("-C", "lib", "checkout", "HEAD~1")
	p.commit("Add")
	p.git("-C", "lib", "checkout", "-")
	p.wantOnly("--- a/lib/top\n+++ b/lib/top\n@@ -1 +1 @@\n-old\n+new")
	p.commit("Move on")
	r := p.open()
	wantNothingUncommitted(t, r)
	before := r.Commits(2)[1]
	if text, _, _ := r.Text(before, "lib/top", "new\n"); text != "old\n" || !slices.Contains(r.Since(before), "lib/top") {
		t.Errorf("the old text is %q", text)
	}

	p.write("lib/added", "1\n")
	p.write("lib/local/ignored", "1\n")
	if files, _ := (View{p.open(), "."}).Changes(9, 0); !slices.Equal(files, []string{"lib/added"}) {
		t.Errorf("uncommitted are %v", files)
	}

	r = p.clone().open()
	wantNothingUncommitted(t, r)
	if since := r.Since(r.Commits(2)[1]); since != nil || !strings.Contains(fmt.Sprint(r.Gaps()), "submodule at lib") {
		t.Errorf("with no checkout, %v have changed; the gaps are %v", since, r.Gaps())
	}
}

func TestNothingIsShownOnceTheContextHasEnded(t *testing.T) {
	p := newOrigin(t)
	p.write("top", "edited\n")
	ctx, cancel := context.WithCancel(t.Context())
	r := Open(ctx, p.open().ws)
	defer r.Close()
	r.commits()
	cancel()
	if files, _ := (View{r, "."}).Changes(9, 1000); files != nil || r.Commits(1)[0].Subject != Mark {
		t.Errorf("shown are %v and %v", files, r.Commits(1))
	}
}
