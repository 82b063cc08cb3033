package toolchain

import (
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/sandbox"
)

// The sound files name things that do not exist, which is no matter for a parser.
func TestCompiledLanguagesAreParsedWithoutABuild(t *testing.T) {
	for file, sound := range map[string]string{
		"a.go":     "package a\nimport \"absent\"\nfunc A() { absent.B(1) }\n",
		"src/a.rs": "mod absent;\nasync fn a()   { absent::b(1) }\n",
		"A.java":   "import absent.B;\nclass A { void a() { B.b(1); } }\n",
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			ws := testproject.Open(t, files{"Cargo.toml": "[package]\nedition = \"2021\"\n"})
			var argv []string
			for _, toolchain := range All() {
				if toolchain.ParseCommand != nil && argv == nil {
					argv = toolchain.ParseCommand(project(ws), file)
				}
			}
			if argv == nil {
				t.Skipf("the parser for %s is not installed", file)
			}
			box := confine(t, ws)
			for text, parses := range map[string]bool{sound: true, strings.Replace(sound, "(1)", "(1", 1): false} {
				var output strings.Builder
				result, err := box.Run(t.Context(), sandbox.Job{Argv: argv, Patch: []sandbox.File{{Path: file, Bytes: []byte(text)}}, Stderr: &output})
				if err != nil || (result.ExitCode == 0) != parses {
					t.Errorf("%q: exit code %d, %v\n%s", text, result.ExitCode, err, &output)
				}
			}
		})
	}
}
