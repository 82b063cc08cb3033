package cli

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"countersign/internal/state"
	"countersign/internal/toolchain"
	"countersign/workspace"
)

// A Place is a workspace folder and its state folder.
type Place struct {
	Dir   string
	State state.Dir
}

// rootNote, in the state of a member, says that agent last started there and took
// the root for its workspace.
const rootNote = "uses-root"

// Places returns where proposals may be, the workspace first. A second place is
// the nearest package, where that is not the workspace: -C can name it, and stored
// proposals may have been made for it.
//
// -C DIR means just DIR, unless agent last ran from inside DIR and took its root.
func Places(c *urfave.Context) ([]Place, error) {
	if dir := c.String("workspace"); dir != "" {
		named, err := openPlace(c, dir)
		if err != nil {
			return nil, err
		}
		if !has(named.State.Path(), rootNote) {
			return []Place{named}, nil
		}
		return withWorkspace(c, named, findWorkspace(named.Dir)), nil
	}
	cwd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	dir := findWorkspace(cwd)
	near, err := openPlace(c, cmp.Or(nearest(cwd), cwd))
	if err == nil {
		return withWorkspace(c, near, dir), nil
	}
	only, err := openPlace(c, dir)
	return []Place{only}, err
}

// withWorkspace puts the workspace dir before near. One that cannot be opened, or
// that holds the state folder, leaves near as the workspace.
func withWorkspace(c *urfave.Context, near Place, dir string) []Place {
	if wide, err := openPlace(c, dir); err == nil && wide.Dir != near.Dir {
		return []Place{wide, near}
	}
	return []Place{near}
}

// AgentPlaces returns what Places will from now on. It notes which folder agent
// takes for its workspace, so that "approve -C member" agrees.
func AgentPlaces(c *urfave.Context) ([]Place, error) {
	places, err := Places(c)
	if err != nil {
		return nil, err
	}
	if c.String("workspace") != "" {
		named := places[len(places)-1]
		if len(places) > 1 {
			err = os.Remove(named.State.Path(rootNote))
		}
		return []Place{named}, err
	}
	cwd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	dir := nearest(cwd, slices.Concat(toolchain.RootMarkers(), toolchain.FolderMarkers())...)
	if dir == "" {
		return places, nil
	}
	if member, err := openPlace(c, dir); err == nil && member.Dir != places[0].Dir {
		if err := state.WriteFile(member.State.Path(rootNote), nil); err != nil {
			return nil, fmt.Errorf("cannot write to the state folder: %w", err)
		}
	}
	return places, nil
}

func openPlace(c *urfave.Context, dir string) (Place, error) {
	ws, err := workspace.Open(dir)
	if err != nil {
		return Place{}, &Exit{Code: Usage, Err: fmt.Errorf("cannot open the workspace: %w", err), Hint: "name a project's folder with -C DIR"}
	}
	defer ws.Close()
	st, err := state.Open(c.String("state-dir"), ws.Dir())
	if err != nil {
		return Place{}, &Exit{Code: Usage, Err: err, Hint: "work in a project's folder, or name another state folder with --state-dir DIR"}
	}
	return Place{ws.Dir(), st}, nil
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
