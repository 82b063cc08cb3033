package node

import (
	"regexp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/internal/pathkind"
)

var (
	scriptFile = testrun.Pattern(`\.[cm]?[jt]sx?$`)
	testWord   = testrun.Pattern(`\b(?:test|it|describe|suite)\b`)
	// As in test("title", and it.only("title", where the title is plain text.
	// There is a group for each kind of quote.
	declaredTitle = testrun.Pattern(`(?:^|[^.\w])(?:test|it)(?:\.(?:only|concurrent))?\(\s*(?:'([^'\\\n]*)'|"([^"\\\n]*)"|\x60([^\x60\\\n$]*)\x60)\s*,`)
)

func holdsTests(file string) bool {
	if !scriptFile().MatchString(file) {
		return false
	}
	return pathkind.IsTest(file) || strings.Contains("/"+file, "/spec/")
}

func selectTests(file, text string, name testrun.Name) []testrun.Test {
	if !testWord().MatchString(text) {
		return nil
	}
	return []testrun.Test{{Group: file, Key: file, Short: name.Title()}}
}

// titlePattern returns a regular expression for the end of the tests' titles, or
// "" if their files must run whole. That is so unless each title is spelled out in
// its file, which must have no subtests: the tools would skip those.
func titlePattern(p testrun.Project, tests []testrun.Test) string {
	const mostTitles = 50
	if len(tests) > mostTitles {
		return ""
	}
	var titles []string
	for _, t := range tests {
		text := p.Text(t.Group)
		declares := func(m []string) bool { return m[1]+m[2]+m[3] == t.Short }
		if t.Short == "" || hasSubtests().MatchString(text) {
			return ""
		}
		if !slices.ContainsFunc(declaredTitle().FindAllStringSubmatch(text, -1), declares) {
			return ""
		}
		// A Windows batch file, such as npm's, cannot be given these.
		titles = append(titles, strings.NewReplacer(`"`, ".", "%", ".", "/", ".").Replace(regexp.QuoteMeta(t.Short)))
	}
	return "(?:" + strings.Join(titles, "|") + ")$"
}

var hasSubtests = testrun.Pattern(`\.test\(\s*['"\x60][^\n]*,`)

// files returns the tests' files from the package's folder, in a form that no tool takes for an option.
func (k pkg) files(tests []testrun.Test) []string {
	paths := testrun.Groups(tests)
	for i, file := range paths {
		paths[i] = strings.TrimPrefix(file, k.dir+"/")
		if strings.HasPrefix(paths[i], "-") {
			paths[i] = "./" + paths[i]
		}
	}
	return paths
}
