// Package pathkind tells from a path alone what a file is for.
//
// Paths are relative and slash-separated. Case is ignored where a case-blind
// disk would ignore it.
package pathkind

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

// IsTest reports whether p, in any language, is named as a test is, or as data
// or support code for tests.
func IsTest(p string) bool { return InTestFolder(p) || namedAsTest(p) }

// InTestFolder reports whether p lies in a folder of tests.
func InTestFolder(p string) bool {
	for dir := range strings.SplitSeq(path.Dir(p), "/") {
		if hasSuffix(dir, "Tests", ".Test", ".Specs", "androidTest") {
			return true
		}
		switch strings.ToLower(dir) {
		case "test", "tests", "testdata", "__tests__", "__snapshots__", "__mocks__":
			return true
		}
	}
	return false
}

// namedAsTest knows the two ways to join the word to a name: with a mark, as in
// calc_test and calc.spec, and with a capital, as in CalcTest.
func namedAsTest(p string) bool {
	ext := strings.ToLower(path.Ext(p))
	if slices.Contains([]string{"", ".md", ".rst", ".txt", ".json", ".yaml", ".yml", ".toml", ".ini", ".cfg"}, ext) {
		return false // these hold no code
	}
	name := strings.TrimSuffix(path.Base(p), path.Ext(p))
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("_-.", r) })
	if len(words) == 0 {
		return false
	}
	if ext == ".t" || ext == ".bats" {
		return true
	}
	if hasTestWord(words) {
		return true
	}
	// In Maven's and Gradle's layout, a class under src/main is never a test.
	return !strings.Contains("/"+p, "/src/main/") && namedAsTestClass(name)
}

// hasTestWord reports whether the words of a file's name start or end as a test's do.
func hasTestWord(words []string) bool {
	switch words[0] {
	case "test", "tst", "conftest":
		return true
	}
	switch words[len(words)-1] {
	case "test", "tests", "unittest":
		return true
	case "spec":
		return len(words) > 1
	}
	return false
}

// namedAsTestClass knows names such as TestCalc, CalcTest and CalcIT.
func namedAsTestClass(name string) bool {
	if rest, prefixed := strings.CutPrefix(name, "Test"); prefixed && startsWithCapital(rest) {
		return true
	}
	if hasSuffix(name, "Test", "Tests", "TestCase", "Spec", "Specs", "_SUITE") {
		return name != "Spec"
	}
	return strings.HasSuffix(name, "IT") && name != strings.ToUpper(name)
}

func startsWithCapital(s string) bool { return s != "" && unicode.IsUpper(rune(s[0])) }

// IsCI reports whether p configures continuous integration or a commit hook.
func IsCI(p string) bool {
	p = strings.ToLower(p)
	top, _, _ := strings.Cut(p, "/")
	return slices.Contains([]string{".github", ".gitea", ".forgejo", ".gitlab", ".circleci", ".buildkite", ".ci", "ci", ".husky", ".githooks"}, top) ||
		nameMatches(p, ".gitlab-ci.yml", ".travis.yml", ".drone.yml", "jenkinsfile", "azure-pipelines.y*ml", "{.,}appveyor.yml",
			"bitbucket-pipelines.yml", ".pre-commit-config.yaml")
}

// Matches reports whether p, or a folder that holds it, matches one of the
// globs, in any case.
func Matches(p string, globs []string) bool {
	for _, glob := range globs {
		for at := strings.ToLower(p); at != "." && at != "/"; at = path.Dir(at) {
			if doublestar.MatchUnvalidated(strings.ToLower(glob), at) {
				return true
			}
		}
	}
	return false
}

func nameMatches(p string, globs ...string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, path.Base(p)) })
}

func hasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
