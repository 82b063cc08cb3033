package testrun

import (
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
)

// updateGlobs returns the globs that match just the files of Request.Update.
func (run *Run) updateGlobs() (globs []string) {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
	for _, name := range run.Update {
		globs = append(globs, sandbox.Root+"/"+escape.Replace(name))
	}
	return globs
}

// takeRewritten moves the files of Request.Update out of the latest job's result.
func (run *Run) takeRewritten() {
	for _, name := range run.Update {
		if data, written := run.Result.Files[sandbox.Root+"/"+name]; written {
			if run.rewritten == nil {
				run.rewritten = map[string][]byte{}
			}
			run.rewritten[name] = data
			delete(run.Result.Files, sandbox.Root+"/"+name)
		}
	}
}
