package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"countersign/internal/state"
	"countersign/internal/toolchain"
	"countersign/workspace"
)

// Place returns the workspace folder and its state folder, as the common flags
// name them.
func Place(c *urfave.Context) (dir string, st state.Dir, err error) {
	if dir = c.String("workspace"); dir == "" {
		cwd, err := os.Getwd()
		if err != nil {
			return "", st, err
		}
		dir = nearestProject(cwd)
	}
	ws, err := workspace.Open(dir)
	if err != nil {
		return "", st, &Exit{Code: Usage, Err: fmt.Errorf("cannot open the workspace: %w", err), Hint: "name a project's folder with -C DIR"}
	}
	defer ws.Close()
	if st, err = state.Open(c.String("state-dir"), ws.Dir()); err != nil {
		return "", st, &Exit{Code: Usage, Err: err, Hint: "work in a project's folder, or name another state folder with --state-dir DIR"}
	}
	return ws.Dir(), st, nil
}

// nearestProject returns the nearest folder, from cwd upward, that has a
// project marker. The home folder and the root do not count, since a dotfiles
// repository there would put everything within reach.
func nearestProject(cwd string) string {
	home, _ := os.UserHomeDir()
	homeInfo, _ := os.Stat(home)
	for dir := cwd; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err != nil || os.SameFile(info, homeInfo) {
			break
		}
		for _, marker := range append(toolchain.Markers(), ".countersign.yaml", ".git") {
			if _, err := os.Lstat(filepath.Join(dir, marker)); err == nil {
				return dir
			}
		}
	}
	return cwd
}

// Command returns a line to type that runs program with args on the workspace
// and state folder of this run.
func Command(c *urfave.Context, program string, args ...string) string {
	words := []string{program}
	if dir := c.String("workspace"); dir != "" {
		words = append(words, "-C", dir)
	}
	if dir := c.String("state-dir"); dir != "" && dir != os.Getenv("COUNTERSIGN_STATE_DIR") {
		words = append(words, "--state-dir", dir)
	}
	return Quote(append(words, args...))
}

// Quote joins words as a person would type them into this system's shell.
func Quote(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case word != "" && !strings.ContainsAny(word, " \t\n'\"`$&|;<>()[]{}*?!#~") && (runtime.GOOS == "windows" || !strings.Contains(word, `\`)):
			quoted[i] = word
		case runtime.GOOS == "windows":
			quoted[i] = `"` + strings.ReplaceAll(word, `"`, `""`) + `"`
		default:
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
