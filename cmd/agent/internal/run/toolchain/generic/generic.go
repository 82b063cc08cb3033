// Package generic knows the task runners, version managers and interpreters that
// have no test runner here. A command that uses them is judged by its exit code.
package generic

import (
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/script"
	"countersign/cmd/agent/internal/run/testrun"
)

// Toolchain returns what is known of them.
func Toolchain() testrun.Toolchain {
	return testrun.Toolchain{
		Detect: detect,
		Programs: map[string]testrun.Program{
			"make": {Guarded: []string{"Makefile", "GNUmakefile", "makefile", "**/{Makefile,*.mk}"}},
			"just": {Guarded: []string{"justfile", ".justfile"}},
			"task": {Guarded: []string{"Taskfile.yml", "Taskfile.yaml"}},
			"rake": {Guarded: []string{"Rakefile"}},
			"ruby": {RunsScripts: true},
			"perl": {RunsScripts: true},
			"php":  {RunsScripts: true},
		},
		Helpers: map[string]sandbox.Helper{script.HelperName: script.Run},
		Needs: func(home string) sandbox.Needs {
			return sandbox.Needs{
				Locations:    []string{"ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR"},
				Readable:     sandbox.Under(home, ".asdf .local/share/mise .config/mise/config.toml .tool-versions"),
				Above:        []string{".tool-versions"},
				Installation: []string{"Cellar"},
			}
		},
	}
}

var testTarget = testrun.Pattern(`(?m)^test\s*:(?:[^=]|$)`)

// detect finds a Makefile's test target, in a project where no other tests were found.
func detect(p testrun.Project) *testrun.Runner {
	if p.Claimed || !testTarget().MatchString(p.Text("Makefile")) {
		return nil
	}
	return p.AnyCommand([]string{"make", "test"}, "")
}
