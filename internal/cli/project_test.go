package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFindWorkspace(t *testing.T) {
	const cargo = "[workspace] # all\nmembers = [\n  \"crates/*\", # \"old\"\n  'tools/gen/',\n]\nexclude = [\"crates/out\"]\n[workspace.dependencies]\nlib = { version = \"1\", path = \"lib\" }\n"
	const goWork = "go 1.26\nuse ./one // ./old\nuse (\n\t\"./a/two\"\n\t./three/\n)\nreplace x => ./fork\n"
	const pom = "<modules><module> a </module><!-- <module>old</module> --><module>b/pom.xml</module></modules>"
	const settings = "// include 'old'\ninclude ':app',\n  'libs:core'\nrootProject.name = 'name'\nproject(':x').projectDir = new File(rootDir, 'y/x')\n"
	const pnpm = "packages:\n  - 'apps/**'\n  - '!**/test/**'\n"
	type files map[string]string
	// Each case is "the file that the start has => the workspace", which is by default
	// the start itself. Paths are from the folder r in the home folder.
	for _, tt := range []struct {
		files files
		cases string
	}{
		{files{"Cargo.toml": cargo, "crates/a/Cargo.toml": "[dev-dependencies.h]\npath = \"../../helper\"", "crates/own/Cargo.toml": "[workspace]"},
			"crates/a/src/lib.rs=>. tools/gen/Cargo.toml=>. lib/Cargo.toml=>. helper/Cargo.toml=>. old/Cargo.toml crates/out/Cargo.toml crates/own/x crates/a/fuzz/Cargo.toml crates/js/package.json"},
		{files{"Cargo.toml": "workspace.members = [\"a\"]"}, "a/Cargo.toml=>."},
		{files{"Cargo.toml": "[package]\ndescription = \"\"\"\n[workspace]\nmembers = [\"a\"]\"\"\"\n[dependencies]\na.workspace = true\nb = { path = \"a\" }"}, "a/Cargo.toml"},
		{files{"go.work": goWork, "one/.git": "", "three/go.mod": "", "../.git": ""}, "one/go.mod=>. a/two/go.mod=>. three/x=>. docs/x=>. old/go.mod fork/go.mod"},
		{files{"pom.xml": pom, "a/pom.xml": "<module>deep</module>"}, "a/deep/pom.xml=>. b/pom.xml=>. old/pom.xml a/it/pom.xml"},
		{files{"pom.xml": pom, "a/pom.xml": "<module>deep</module>", "a/.countersign.yaml": ""}, "a/deep/pom.xml=>a a/x"},
		{files{"settings.gradle": settings, "libs/core/package.json": "", "y/x/.git": "", "old/.git": "", "name/.git": ""},
			"app/build.gradle=>. libs/core/build.gradle=>. y/x/build.gradle=>. old/build.gradle name/build.gradle buildSrc/settings.gradle"},
		{files{"settings.gradle.kts": "include(\n\"a\",\n\"b\")", "b/.git": ""}, "b/build.gradle.kts=>."},
		{files{"package.json": "\uFEFF" + `{"workspaces": ["./packages/*", "!packages/old"]}`, "packages/c/.countersign.yaml": ""},
			"packages/a/package.json=>. packages/old/package.json packages/c/package.json example/package.json"},
		{files{"package.json": `{"workspaces": {"packages": ["a/"]}}`}, "a/package.json=>."},
		{files{"package.json": `{"workspaces": [`}, "a/package.json"},
		{files{"pnpm-workspace.yaml": pnpm}, "apps/a/b/package.json=>. apps/a/test/b/package.json apps/node_modules/c/package.json"},
		{files{"CMakeLists.txt": ""}, "src/lib/CMakeLists.txt=>."},
		{files{".git": ""}, "native/CMakeLists.txt=>. jvm/build.gradle=>."},
		{files{"../package.json": `{"workspaces": ["r"]}`}, "package.json"},
	} {
		home, err := filepath.EvalSymlinks(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		t.Setenv("HOME", home)
		t.Setenv("USERPROFILE", home)
		t.Setenv("GOWORK", "")
		at := func(name string) string { return filepath.Join(home, "r", name) }
		for name, text := range tt.files {
			write(t, at(name), text)
		}
		for c := range strings.FieldsSeq(tt.cases) {
			file, want, _ := strings.Cut(c, "=>")
			write(t, at(file), "")
			if got := findWorkspace(filepath.Dir(at(file))); got != at(cmp.Or(want, filepath.Dir(file))) {
				t.Errorf("%s: got %s", c, got)
			}
		}
	}
}

func write(t *testing.T, file, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}
