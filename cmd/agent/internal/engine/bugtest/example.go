// Package bugtest has a model write a test for a reported bug. It knows which test of the
// project the new one should follow, and whether it fails for the reason that is given.
//
// It goes by words and by executed lines. It cannot tell whether a test expects the
// right value: a person has to read that.
package bugtest

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/workspace"
)

const (
	// An example is sought in this many test files, those nearest to the first few suspects.
	maxFiles    = 400
	maxSuspects = 4
	// This many lines are shown of a file's imports, and of a test.
	importLines, testLines = 14, 16
	// ranScore outweighs every other sign. What is put beside a test that does not run would not run either.
	ranScore = 100
)

// shortPrefix is what a function's name may have beyond its public one, as in do_title or _parse.
var shortPrefix = regexp.MustCompile(`^[a-z]{0,2}_`)

// An Example is a test of the project's own, near the code that a report is about.
type Example struct {
	Path string
	Line int
	Code string // the file's imports, and the test inside what holds it
}

// FindExample looks in the files that canAdd accepts, and prefers a test that passed in the suite.
// It reports whether there is one.
func FindExample(p testrun.Project, suite *testrun.Report, suspects []locate.Excerpt, canAdd func(path string) bool) (best Example, found bool) {
	ran := passedIn(suite)
	suspects = suspects[:min(len(suspects), maxSuspects)]
	paths := p.Find(func(string) bool { return true }, func(name string) bool { return lang.IsTest(name) && lang.Of(name) != nil })
	slices.SortStableFunc(paths, func(a, b string) int { return int(100 * (nearness(b, suspects) - nearness(a, suspects))) })
	paths = paths[:min(len(paths), maxFiles)]
	for _, s := range suspects { // a source file may have tests inside it
		paths = append(paths, s.Path)
	}
	top := -1.0
	for _, name := range paths {
		text, err := workspace.Decode([]byte(p.Text(name)))
		if err != nil || !canAdd(name) {
			continue
		}
		// A file that names a suspect has the import for it.
		named := mentions(text.String(), suspects)
		ofFile := nearness(name, suspects) + named
		if bestPossible := ofFile + named + 1 + ranScore; bestPossible <= top {
			continue
		}
		f := lang.Parse(name, text.String())
		for _, d := range testsOf(f) {
			code := f.Text[d.Start:d.End]
			if score := ofFile + mentions(code, suspects) + plainness(d, code) + ran.score(f, d); score > top {
				top = score
				best = Example{name, d.Statement.Line(), show(f, d)}
				found = true
			}
		}
	}
	return best, found
}

// passed holds the tests that passed. A path is empty where the runner does not tell it.
type passed map[placedName]bool

type placedName struct{ path, name string }

func passedIn(suite *testrun.Report) passed {
	all := passed{}
	for _, test := range suite.Tests {
		if test.Outcome == testrun.Pass {
			all[placedName{test.Place.Path, test.Short}] = true
		}
	}
	return all
}

// score returns ranScore if a test passed. It knows the test by its name, its title or a subtest's title.
func (all passed) score(f *syntax.File, d lang.Definition) float64 {
	names := []string{d.Name}
	for i := d.Statement.Lo; i < d.Statement.Hi; i++ {
		if token := f.At(i); token.Kind == syntax.String {
			names = append(names, strings.Trim(token.Text, "\"'`"))
		}
	}
	if slices.ContainsFunc(names, func(name string) bool { return all[placedName{f.Path, name}] || all[placedName{"", name}] }) {
		return ranScore
	}
	return 0
}

func testsOf(f *syntax.File) []lang.Definition {
	if f == nil {
		return nil
	}
	inner := lang.Of(f.Path).TestsIn(f)
	return slices.DeleteFunc(lang.Definitions(f), func(d lang.Definition) bool {
		holds := func(r syntax.Range) bool {
			startsInside := r.Start <= f.At(d.Statement.Lo).Offset
			endsInside := r.Start < d.End && d.End-1 <= r.End
			return startsInside && endsInside
		}
		if !d.IsTest {
			return true
		}
		return !lang.IsTest(f.Path) && !slices.ContainsFunc(inner, holds)
	})
}

// nearness scores how close a test file is to the suspects, by its language, folder and name.
func nearness(name string, suspects []locate.Excerpt) (score float64) {
	for _, s := range suspects {
		stem := strings.ToLower(strings.TrimSuffix(path.Base(s.Path), path.Ext(s.Path)))
		for _, sign := range []bool{lang.Of(name) == lang.Of(s.Path), path.Dir(name) == path.Dir(s.Path), strings.Contains(strings.ToLower(path.Base(name)), stem)} {
			if sign {
				score += s.Share
			}
		}
	}
	return score
}

// mentions gives one point for naming any suspect, so that many weak ones do not outweigh the first.
func mentions(code string, suspects []locate.Excerpt) (score float64) {
	for _, s := range suspects {
		if hasWord(code, s.Name) || hasWord(code, shortPrefix.ReplaceAllString(s.Name, "")) {
			score = max(score, 1) + 3*s.Share
		}
	}
	return score
}

func hasWord(text, word string) bool {
	if word == "" || !strings.Contains(text, word) {
		return false
	}
	return regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(word) + `(\W|$)`).MatchString(text)
}

// plainness, which is at most 1, favours a short test with no table or fixture to copy.
func plainness(d lang.Definition, code string) float64 {
	score := 1 / (1 + float64(strings.Count(code, "\n"))/testLines)
	if len(d.Statement.KidsIn(syntax.Parameter)) > 1 || strings.Contains(d.Statement.Sibling(-1).Text(), "parametrize") {
		score /= 4
	}
	return score
}

// show returns a test with its file's imports, and the first line of each class that holds it.
func show(f *syntax.File, d lang.Definition) string {
	language := lang.Of(f.Path)
	var imports, holders string
	for _, st := range f.Root.Kids {
		if language.IsImport(st) && lang.IsTest(f.Path) {
			imports += st.Text() + "\n"
		}
	}
	for class := d.Statement.Enclosing(syntax.Class); class != nil; class = class.Enclosing(syntax.Class) {
		at := max(class.Lo, class.Op)
		holders = f.Text[f.LineStart(at):f.LineEnd(at)] + holders
	}
	return strings.TrimLeft(head(imports, importLines)+"\n"+holders+head(f.Text[d.Start:d.End], testLines), "\n")
}

func head(text string, most int) string {
	lines := slices.Collect(strings.Lines(text))
	if len(lines) <= most {
		return text
	}
	return strings.Join(lines[:most], "") + "[... cut ...]\n"
}
