package culprit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/locate"
	"countersign/workspace"
)

// A scene is a repository of 40 files in no known language.
type scene struct {
	*testing.T
	ws *workspace.Workspace
}

func name(n int) string { return fmt.Sprintf("src/f%02d.conf", n) }

func newScene(t *testing.T, more testproject.Files) scene {
	s := scene{t, testproject.Open(t, more)}
	for n := range 40 {
		s.write(name(n), "a\n-\nb\n-\nc\n")
	}
	s.git("init")
	s.commit("Start")
	return s
}

func (s scene) write(path, text string) {
	testproject.Write(s, s.ws.Dir(), testproject.Files{path: text})
}

func (s scene) git(args ...string) { testproject.Git(s, s.ws.Dir(), args...) }

func (s scene) commit(subject string) {
	s.git("add", "-A")
	s.git("commit", "-m", subject)
}

// find has a goal that is a function of the files' texts.
func (s scene) find(goal func(text func(path string) string) Outcome, suspects ...locate.Excerpt) *Culprit {
	s.Helper()
	found, err := s.look(goal, suspects...)
	if err != nil {
		s.Fatal(err)
	}
	return found
}

func (s scene) look(goal func(text func(path string) string) Outcome, suspects ...locate.Excerpt) (*Culprit, error) {
	return Find(s.Context(), Options{
		Workspace: s.ws, Suspects: suspects, Editable: func(path string) bool { return !lang.IsTest(path) },
		Try: func(_ context.Context, patch draft.Draft) (Outcome, error) {
			return goal(func(path string) string {
				file, _ := patch.Open(s.ws, path)
				return file.NewText
			}), nil
		},
	})
}

// without is a goal that is met if none of the files says "bad".
func without(paths ...string) func(func(string) string) Outcome {
	return func(text func(string) string) Outcome {
		for _, path := range paths {
			if strings.Contains(text(path), "bad") {
				return FailsAlike
			}
		}
		return Passes
	}
}

func (s scene) want(found *Culprit, text string) {
	s.Helper()
	if found == nil || !strings.Contains(found.String(), text) {
		s.Fatalf("found %v, want %s", found, text)
	}
}

func TestOneHunkOfFortyFilesIsNamedWithinFifteenRuns(t *testing.T) {
	for _, commits := range []int{0, 1, 5, 40} {
		for _, bad := range []int{0, 17, 39} {
			s := newScene(t, nil)
			want := name(bad) + ":3 (not committed)"
			for n := range 40 {
				s.write(name(n), "A\n-\n"+map[bool]string{true: "bad", false: "b"}[n == bad]+"\n-\nC\n")
				if commits > 0 && (n+1)%(40/commits) == 0 {
					s.commit(fmt.Sprint("Up to ", n))
					if n >= bad && strings.Contains(want, "not") {
						want = fmt.Sprintf(`, "Up to %d")`, n)
					}
				}
			}
			found := s.find(without(name(bad)), locate.Excerpt{Path: name(9), Line: 1, EndLine: 1, Share: .04})
			s.want(found, want)
			isOnlyTheBadHunk := len(found.Hunks) == 1 && found.Hunks[0].Place() == name(bad)+":3"
			if !isOnlyTheBadHunk || found.Runs > 15 {
				t.Errorf("in %d commits: %v, in %d runs", commits, found, found.Runs)
			}
		}
	}
}

func TestEveryHunkThatIsNeededIsNamed(t *testing.T) {
	s := newScene(t, nil)
	for n := range 40 {
		s.write(name(n), "bad\n-\nb\n-\nC\n")
	}
	s.want(s.find(without(name(3), name(30))), "src/f03.conf:1, src/f30.conf:1 (not committed)")
}

func TestHunksThatNeedEachOtherAreNotBlamed(t *testing.T) {
	s := newScene(t, nil)
	for n := range 40 {
		s.write(name(n), "bad\n-\nb\n-\nc\n")
	}
	found := s.find(func(text func(string) string) Outcome {
		if text(name(2)) != text(name(30)) {
			return FailsDifferently
		}
		return without(name(5))(text)
	})
	if s.want(found, name(5)); len(found.Hunks) != 1 {
		t.Errorf("found %v", found)
	}
}

func TestTestsAndSecretsStayAsTheyAre(t *testing.T) {
	const inner = "fn f() { %s }\n\n#[test]\nfn t() { %s }\n"
	s := newScene(t, testproject.Files{"tests/a.txt": "old", ".env": "old", "lib.rs": fmt.Sprintf(inner, "good", "old")})
	testproject.Write(t, s.ws.Dir(), testproject.Files{"tests/a.txt": "new", ".env": "new", "lib.rs": fmt.Sprintf(inner, "bad", "new")})
	found := s.find(func(text func(string) string) Outcome {
		if text("tests/a.txt") != "new" || !strings.Contains(text("lib.rs"), "new") {
			t.Error("a test was put back")
		}
		return without("lib.rs")(text)
	})
	if s.want(found, "lib.rs:1 "); len(found.Undo.Files()) != 1 {
		t.Errorf("undoes %s", found.Undo.Summary())
	}
}

func TestANewOrDeletedFileCanBeTheCulprit(t *testing.T) {
	s := newScene(t, nil)
	s.write("new.py", "bad\n")
	s.want(s.find(without("new.py")), "new.py:1")
	if err := os.Remove(filepath.Join(s.ws.Dir(), name(4))); err != nil {
		t.Fatal(err)
	}
	s.want(s.find(func(text func(string) string) Outcome {
		return map[bool]Outcome{true: Passes}[text(name(4)) != ""]
	}), name(4))
}

func TestTodaysTestsMayNeedSomeOfTheChanges(t *testing.T) {
	s := newScene(t, nil)
	s.write(name(1), "needed\n-\nb\n-\nbad\n")
	s.want(s.find(func(text func(string) string) Outcome {
		if !strings.Contains(text(name(1)), "needed") {
			return FailsDifferently
		}
		return without(name(1))(text)
	}, locate.Excerpt{Path: name(1), Line: 5, EndLine: 5, Share: 1}), name(1)+":5")
}

func TestAnOldFaultHasNoCulprit(t *testing.T) {
	s, runs := newScene(t, nil), 0
	for n := range 20 {
		s.write(name(n), "other\n")
		s.commit("More")
	}
	s.write(name(30), "a\r\n-\r\nb\r\n-\r\nc\r\n")
	if found := s.find(func(func(string) string) Outcome { runs++; return FailsAlike }); found != nil || runs > 6 {
		t.Errorf("found %v in %d runs", found, runs)
	}
}

// pastDeadline is a context whose deadline passes when a test says so.
type pastDeadline struct{ context.Context }

func (c pastDeadline) Err() error {
	if c.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

func TestTheCallersDeadlineIsTheEndOfTheBudget(t *testing.T) {
	s := newScene(t, nil)
	for n := range 8 {
		s.write(name(n), "bad\n")
	}
	for lastRun := range 3 {
		for _, want := range []error{ErrOutOfTime, context.Canceled} {
			ctx, end := context.WithCancel(t.Context())
			if errors.Is(want, ErrOutOfTime) {
				ctx = pastDeadline{ctx}
			}
			if lastRun == 0 {
				end()
			}
			runs := 0
			_, err := Find(ctx, Options{
				Workspace: s.ws, Editable: func(string) bool { return true },
				Try: func(context.Context, draft.Draft) (Outcome, error) {
					if runs++; runs == lastRun {
						end()
					}
					return Passes, nil
				},
			})
			end()
			if !errors.Is(err, want) || runs != lastRun {
				t.Errorf("got %v after %d runs, want %v after %d", err, runs, want, lastRun)
			}
		}
	}
}

func TestEveryChangedFileIsTried(t *testing.T) {
	pages := func(text string) testproject.Files {
		files := testproject.Files{}
		for n := range filesAtOnce + 1 {
			files[fmt.Sprintf("a/%04d.conf", n)] = text
		}
		return files
	}
	s := newScene(t, pages("good\n"))
	testproject.Write(t, s.ws.Dir(), pages("bad\n"))
	s.write(name(7), "bad\n")
	s.want(s.find(without(name(7))), name(7))
	if _, err := s.look(without("a/0000.conf", name(7))); !errors.Is(err, ErrIncomplete) || !strings.Contains(err.Error(), "1002 files") {
		t.Errorf("for a fault in two groups, got %v", err)
	}
}

func TestAKeyThatWasMovedIsNotPutBack(t *testing.T) {
	s := newScene(t, testproject.Files{"conf": "token = 'sk-9f8e7d6c5b'\nrate = good\n"})
	s.write(".env", "TOKEN=sk-9f8e7d6c5b\n")
	s.write("conf", "token = load()\nrate = bad\n")
	s.commit("Move sk-9f8e7d6c5b")
	found := s.find(func(text func(string) string) Outcome {
		if strings.Contains(text("conf"), "9f8e") {
			t.Error("the key was put back for a run")
		}
		return without("conf")(text)
	})
	if s.want(found, "conf:2 "); strings.Contains(fmt.Sprint(found, found.Changes()), "9f8e") {
		t.Errorf("found %v: %v", found, found.Changes())
	}

	s.write("conf", "bad\n")
	s.git("commit", "--amend", "-am", "Move")
	if _, err := s.look(without("conf")); !errors.Is(err, ErrIncomplete) || !strings.Contains(err.Error(), "conf had a line") {
		t.Errorf("where only the key would do, got %v", err)
	}
}
