package cargo

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"

	"countersign/cmd/agent/internal/run/testrun"
)

var editionKey = testrun.Pattern(`(?m)^\s*(?:package\.)?edition\s*=\s*["'](\d{4})`)

// parseCommand has rustfmt print the file, as stable rustc cannot stop after parsing.
func parseCommand(p testrun.Project, file string) []string {
	if path.Ext(file) != ".rs" || !hasRustfmt() {
		return nil
	}
	return []string{"rustfmt", "--emit=stdout", "--edition=" + edition(p, file), "--config=skip_children=true,error_on_line_overflow=false", "./" + file}
}

// hasRustfmt looks behind rustup's stand-in, which is there even if the program is not.
func hasRustfmt() bool {
	program, err := exec.LookPath("rustfmt")
	if err != nil {
		return false
	}
	if standIn, _ := filepath.Glob(filepath.Join(filepath.Dir(program), "rustup*")); standIn == nil {
		return true
	}
	home, _ := os.UserHomeDir()
	installed, _ := filepath.Glob(filepath.Join(rustupHome(home), "toolchains", "*", "bin", "rustfmt*"))
	return installed != nil
}

// edition returns that of the nearest manifest above the file.
func edition(p testrun.Project, file string) string {
	for dir := file; dir != "."; {
		dir = path.Dir(dir)
		text := p.Text(path.Join(dir, manifest))
		if m := editionKey().FindStringSubmatch(text); m != nil {
			return m[1]
		}
		if text != "" && !inherits().MatchString(text) {
			return "2015"
		}
	}
	return "2021"
}
