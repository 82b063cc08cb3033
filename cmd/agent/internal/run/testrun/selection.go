package testrun

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Selection is the tests that one name stands for. It is worked out from the
// files alone, so that they can be run without the rest of the suite.
type Selection struct {
	Text string // as the user wrote it
	// Only is what to run for it, and may hold other tests too. It is empty if only
	// the whole suite can tell.
	Only []Test
	// Declared reports that a file of tests has every word of the name. The tests
	// then likely exist, even while that file does not build.
	Declared bool

	files []string // the files that the text starts with, if any
	name  Name
	exact bool
}

// Select finds the tests that text stands for: a runner's own ID, a file, a
// folder or a bare name. Only what a test file declares reaches a command line.
// The coming files are those that a patch will add.
func (s *Suite) Select(ctx context.Context, text string, coming ...string) (Selection, error) {
	files := slices.Clone(coming)
	for entry, err := range s.project.Walk(ctx, ".", 0) {
		if err != nil {
			return Selection{}, err
		}
		if !entry.Dir && !entry.Link {
			files = append(files, entry.Path)
		}
	}
	sel := Selection{Text: text, name: Name(text)}
	if named, rest := s.namedFiles(text, files); named != nil {
		sel.files = named
		sel.name = Name(rest)
		files = named
	}
	best := 0
	for _, file := range files {
		for _, r := range s.runners {
			if r.holdsTests(file) && !slices.Contains(coming, file) {
				best = sel.consider(r, file, s.project.Text(file), best)
			}
		}
	}
	return sel, nil
}

// Exactly returns the selection of the one test with this ID.
func Exactly(id string) Selection { return Selection{Text: id, exact: true} }

// DeclaredIn returns what to run for the tests in a file that has this text.
func (s *Suite) DeclaredIn(file, text string) []Test {
	sel := Selection{files: []string{file}}
	for _, r := range s.runners {
		if r.holdsTests(file) {
			sel.consider(r, file, text, 0)
		}
	}
	return sel.Only
}

func (r *Runner) holdsTests(file string) bool { return r.HoldsTests != nil && r.HoldsTests(file) }

// consider scores a file by how much of the name it has, and selects its tests unless
// an earlier file scored higher. It returns the best score so far.
func (sel *Selection) consider(r *Runner, file, text string, best int) int {
	words := sel.name.Words()
	found := 0
	for _, word := range words {
		if hasWord(text, word) || hasWord(file, word) {
			found++
		}
	}
	score := found
	hasTitle := found > 0 && strings.Contains(text, sel.name.Title())
	if sel.files != nil || hasTitle {
		score++
	}
	if score == 0 || score < best {
		return best
	}
	tests := r.Select(file, text, sel.name)
	if len(tests) == 0 {
		return best
	}
	if score > best {
		sel.Only = nil
		sel.Declared = found == len(words)
	}
	for _, t := range tests {
		t.runner = r.Name
		sel.Only = append(sel.Only, t)
	}
	return score
}

// namedFiles returns the files that text starts with, and the rest of it. A
// path counts from the root, or else from any folder.
func (s *Suite) namedFiles(text string, files []string) (named []string, rest string) {
	head, rest, _ := strings.Cut(text, "::")
	if before, after, found := strings.Cut(text, " > "); found && len(before) < len(head) {
		head, rest = before, after
	}
	if rel, err := filepath.Rel(s.project.Dir(), head); err == nil && filepath.IsAbs(head) {
		head = rel
	}
	head = strings.ReplaceAll(head, `\`, "/")
	if !strings.ContainsAny(head, "./") && !s.project.Has(head) {
		return nil, "" // a bare name
	}
	head = path.Clean(strings.TrimSuffix(head, "/..."))
	mayBeFolder := rest == "" // a name can follow only a file
	fromRoot := func(file string) bool {
		inFolder := head == "." || strings.HasPrefix(file, head+"/")
		if mayBeFolder && inFolder {
			return true
		}
		return file == head
	}
	fromAnyFolder := func(file string) bool {
		inFolder := mayBeFolder && strings.Contains(file, "/"+head+"/")
		return inFolder || strings.HasSuffix(file, "/"+head)
	}
	for _, holds := range []func(file string) bool{fromRoot, fromAnyFolder} {
		if named = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !holds(file) }); len(named) > 0 {
			return named, rest
		}
	}
	return nil, ""
}

// Matches reports whether t is one of the tests.
func (sel Selection) Matches(t Test) bool {
	switch {
	case t.Name == sel.Text, sel.exact:
		return t.Name == sel.Text
	case sel.files == nil:
		return t.Short == sel.Text || sel.name.isIn(t.Name)
	case !sel.holds(t):
		// A bare name may happen to be a folder's too.
		return !strings.ContainsAny(sel.Text, `./\`) && Name(sel.Text).isIn(t.Name)
	}
	return sel.name == "" || sel.name.isIn(t.Name)
}

// holds reports whether t lies in the named files. Not every runner says where
// a test is, so those that the files declare count too.
func (sel Selection) holds(t Test) bool {
	if slices.Contains(sel.files, t.Place.Path) || slices.Contains(sel.files, t.Group) {
		return true
	}
	return slices.ContainsFunc(sel.Only, func(declared Test) bool {
		return declared.Group == t.Group && Name(declared.Key).isIn(t.Key)
	})
}
