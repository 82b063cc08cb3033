package monorepo

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type files map[string]string

// rootsOf writes the files, and returns the roots of the folder member. Paths are from
// the top of the files.
func rootsOf(t *testing.T, tree files, member string) []string {
	t.Helper()
	top := t.TempDir()
	for name, text := range tree {
		file := filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var folders []string
	for folder := filepath.Join(top, member); strings.HasPrefix(folder, top); folder = filepath.Dir(folder) {
		folders = append(folders, folder)
	}
	var roots []string
	for _, root := range Roots(folders) {
		rel, err := filepath.Rel(top, root)
		if err != nil {
			t.Fatal(err)
		}
		roots = append(roots, filepath.ToSlash(rel))
	}
	return roots
}

func TestWhetherARootListsAMember(t *testing.T) {
	t.Setenv("GOWORK", "")
	markers := map[string]string{"go.work": "go.mod", "settings.gradle": "build.gradle", "pnpm-workspace.yaml": "package.json"}
	const dependency = "]\nx = { path = 'libs/a' }\ny = '1'"
	for _, tt := range []struct {
		manifest, text string
		listed         bool
	}{
		{"Cargo.toml", "[workspace]\nmembers = ['libs/*']", true},
		{"Cargo.toml", "\uFEFF[workspace]\r\nmembers = ['libs/a']\r\n", true},
		{"Cargo.toml", `workspace = { members = ["libs/\u0061"] }`, true},
		{"Cargo.toml", "[workspace]\nmembers = ['libs/*']\nexclude = ['libs/a']", false},
		{"Cargo.toml", "[workspace]\nmembers = ['libs/a']\nexclude = ['libs']", true},
		{"Cargo.toml", "[workspace]\n[dependencies" + dependency, true},
		{"Cargo.toml", "[workspace]\n[dev_dependencies" + dependency, true},
		{"Cargo.toml", "[workspace.dependencies" + dependency, true},
		{"Cargo.toml", "[workspace]\n[target.'cfg(unix)'.build-dependencies" + dependency, true},
		{"Cargo.toml", "[workspace]\n[dependencies]\nx = {\n  path = 'libs/a',\n}", true},
		{"Cargo.toml", "[workspace]\n[patch.crates-io" + dependency, false},
		{"Cargo.toml", "[dependencies" + dependency, false},
		{"Cargo.toml", "[workspace]\nmembers = ['libs/a'", false},
		{"go.work", "go 1.26\nuse (\n\t./libs/a // a comment\n)", true},
		{"go.work", "\uFEFFgo 1.99\r\ntoolchain go1.99.1\r\ngodebug panicnil=1\r\nuse \"./libs/\\x61\"\r\n", true},
		{"go.work", "// use ./libs/a\nreplace x => ./libs/a", false},
		{"go.work", "use (\n./libs/a", false},
		{"pom.xml", "<?xml version='1.0' encoding='ISO-8859-1'?><name>\xe9</name><module>libs/a</module>", true},
		{"pom.xml", "<!-- <module>libs/a</module> -->", false},
		{"settings.gradle", "include ':app', ':libs:a'", true},
		{"settings.gradle", "project(':x').projectDir = file('libs/a')", true},
		{"settings.gradle", "/* include 'libs:a' */ rootProject.name = 'libs/a'", false},
		{"package.json", `{"workspaces": ["libs/*"]}`, true},
		{"package.json", `{"workspaces": ["libs/*", "!libs/a"]}`, false},
		{"pnpm-workspace.yaml", "packages: ['libs/**']", true},
	} {
		marker, ok := markers[tt.manifest]
		if !ok {
			marker = tt.manifest
		}
		roots := rootsOf(t, files{tt.manifest: tt.text, "libs/a/" + marker: ""}, "libs/a")
		if listed := slices.Equal(roots, []string{"."}); listed != tt.listed {
			t.Errorf("%s with %q: the roots are %q", tt.manifest, tt.text, roots)
		}
	}
}

func TestRootsInsideRoots(t *testing.T) {
	t.Setenv("GOWORK", "")
	for _, tt := range []struct {
		name string
		tree files
		want []string
	}{
		{"Maven's nest", files{"pom.xml": "<module>a</module>", "a/pom.xml": "<module>b</module>", "a/b/pom.xml": ""}, []string{"a", "."}},
		{"Go's nearest decides", files{"go.work": "use ./a/b", "a/go.work": "", "a/b/go.mod": ""}, nil},
		{"the widest toolchain counts", files{
			"package.json": `{"workspaces": ["a/b"]}`, "a/b/package.json": "",
			"a/go.work": "use ./b", "a/b/go.mod": "",
		}, []string{"."}},
	} {
		if got := rootsOf(t, tt.tree, "a/b"); !slices.Equal(got, tt.want) {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

func TestGoWorkCanBeTurnedOff(t *testing.T) {
	t.Setenv("GOWORK", "off")
	if got := rootsOf(t, files{"go.work": "use ./a", "a/go.mod": ""}, "a"); got != nil {
		t.Errorf("got %q", got)
	}
}
