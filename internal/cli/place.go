package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"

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

// rootNote names a file in the state folder of a monorepo's member. The file says that
// agent was last started in the member, and took the monorepo's root as its workspace.
const rootNote = "uses-root"

// Places returns where proposals may be, the workspace first. Inside a member of a
// monorepo the workspace is the root, and the member is a second place: -C can name
// it, and stored proposals may have been made for it.
//
// -C DIR means just DIR, unless agent last ran from inside DIR and took its root.
func Places(c *urfave.Context) ([]Place, error) {
	if dir := c.String("workspace"); dir != "" {
		named, err := openPlace(c, dir)
		if err != nil {
			return nil, err
		}
		if !hasAny(named.State.Path(), rootNote) {
			return []Place{named}, nil
		}
		return withWorkspace(c, named, findWorkspace(named.Dir)), nil
	}
	cwd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	dir := findWorkspace(cwd)
	near, err := openPlace(c, cmp.Or(nearestProject(cwd), cwd))
	if err == nil {
		return withWorkspace(c, near, dir), nil
	}
	only, err := openPlace(c, dir)
	return []Place{only}, err
}

// withWorkspace returns the workspace dir, and then near. It returns near alone if dir
// is the same folder, cannot be opened, or holds the state folder.
func withWorkspace(c *urfave.Context, near Place, dir string) []Place {
	if wide, err := openPlace(c, dir); err == nil && wide.Dir != near.Dir {
		return []Place{wide, near}
	}
	return []Place{near}
}

// AgentPlaces is Places for agent. It also records whether agent takes a member or its
// root as the workspace, so that a later "approve -C member" makes the same choice.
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
	dir := nearestProject(cwd, slices.Concat(toolchain.RootMarkers(), toolchain.FolderMarkers())...)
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
