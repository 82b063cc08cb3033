package cargo

import (
	"cmp"
	"os"
	"os/exec"
	"path"
	"path/filepath"

	"countersign/cmd/agent/internal/run/testrun"
)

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

// edition returns the Rust edition of the nearest manifest above the file.
func edition(p testrun.Project, file string) string {
	for dir := file; dir != "."; {
		dir = path.Dir(dir)
		crate := p.TOML(path.Join(dir, manifest))
		if year := cmp.Or(crate.String("package.edition"), crate.String("workspace.package.edition")); year != "" {
			return year
		}
		if len(crate) > 0 && !inherits(crate) {
			return "2015"
		}
	}
	return "2021"
}
