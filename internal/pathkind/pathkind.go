// Package pathkind tells from a path alone what a file is for.
//
// Paths are relative and slash-separated. Case is ignored where a case-blind
// disk would ignore it.
package pathkind

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// IsTest reports whether p is a test, or data or support code for tests.
func IsTest(p string) bool {
	if name, ok := strings.CutSuffix(path.Base(p), ".java"); ok && !strings.Contains("/"+p, "/src/main/") {
		if strings.HasPrefix(name, "Test") || hasSuffix(name, "Test", "Tests", "TestCase", "IT") {
			return true
		}
	}
	p = strings.ToLower(p)
	for dir := range strings.SplitSeq(path.Dir(p), "/") {
		switch dir {
		case "test", "tests", "testdata", "__tests__", "__snapshots__", "__mocks__":
			return true
		}
	}
	ext := path.Ext(p)
	name := strings.TrimSuffix(path.Base(p), ext)
	switch ext {
	case ".go":
		return strings.HasSuffix(name, "_test")
	case ".py", ".rs", ".sh", ".rb", ".c", ".cc", ".cpp":
		return name == "test" || name == "tests" || name == "conftest" || strings.HasPrefix(name, "test_") || hasSuffix(name, "_test", "_tests", "_spec")
	case ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx":
		return name == "test" || strings.HasPrefix(name, "test-") || hasSuffix(name, ".test", ".spec", "-test", "_test")
	}
	return false
}

// IsCI reports whether p configures continuous integration or a commit hook.
func IsCI(p string) bool {
	p = strings.ToLower(p)
	top, _, _ := strings.Cut(p, "/")
	return slices.Contains([]string{".github", ".gitea", ".forgejo", ".gitlab", ".circleci", ".buildkite", ".ci", "ci", ".husky", ".githooks"}, top) ||
		nameMatches(p, ".gitlab-ci.yml", ".travis.yml", ".drone.yml", "jenkinsfile", "azure-pipelines.y*ml", "{.,}appveyor.yml",
			"bitbucket-pipelines.yml", ".pre-commit-config.yaml")
}

// IsBuild reports whether p says how the project is built or what it depends on.
func IsBuild(p string) bool {
	p = strings.ToLower(p)
	return strings.Contains("/"+p, "/.cargo/") || strings.Contains("/"+p, "/.mvn/") || nameMatches(p,
		"{gnu,}makefile", "*.mk", "cmakelists.txt", "*.cmake", "meson.build", "justfile", "dockerfile*", "{docker-,}compose*.y*ml",
		"pyproject.toml", "setup.{py,cfg}", "{requirements,constraints}*.txt", "pipfile", "{tox,pytest}.ini", "noxfile.py", "*.pth", "sitecustomize.py",
		"go.{mod,sum,work}", "cargo.toml", "build.rs", "*.lock",
		"package{,-lock}.json", "pnpm-lock.yaml", "tsconfig*.json", "*.config.{js,cjs,mjs,ts,mts}",
		"pom.xml", "*.gradle{,.kts}", "{mvnw,gradlew}*", "gemfile", "*.csproj", ".gitmodules", ".gitattributes")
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
