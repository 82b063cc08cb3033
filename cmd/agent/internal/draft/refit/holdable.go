package refit

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"countersign/cmd/agent/internal/draft/advice"
	"countersign/workspace"
)

// CheckHoldable refuses a change that a proposal cannot hold, so that applying the
// proposal would leave other files than the diff does.
func CheckHoldable(ws *workspace.Workspace, d FileDiff) error {
	for _, name := range []string{d.From, d.To} {
		actual, err := ws.Resolve(name)
		if err != nil {
			return err
		}
		if d.form == gitForm && strings.Contains(name, `\`) {
			return cannotHold(name + " has a backslash in its name")
		}
		// Deleting through a link would delete the file that it leads to.
		isDirect := filepath.IsAbs(name) || strings.EqualFold(actual, path.Clean(strings.ReplaceAll(name, `\`, "/")))
		if !isDirect && d.removesSource() {
			return cannotHold("the patch moves or deletes " + name + " through a link")
		}
	}
	return checkMode(ws, d)
}

// checkMode refuses a change that needs another mode than approve gives. An existing file
// keeps its mode, and a new one is not executable.
func checkMode(ws *workspace.Workspace, d FileDiff) error {
	const ownerRuns = 0o100
	modeOf := func(name string) (executable, exists bool) {
		actual, _ := ws.Resolve(name) // CheckHoldable has seen that it resolves
		info, err := os.Stat(filepath.Join(ws.Dir(), actual))
		return err == nil && info.Mode()&ownerRuns != 0, err == nil
	}
	wanted, _ := modeOf(d.From)
	if d.newMode != 0 {
		wanted = d.newMode&ownerRuns != 0
	}
	got, exists := modeOf(d.To)
	switch {
	case d.Action == DeletesFile, got == wanted:
		return nil
	case exists:
		return advice.With(fmt.Errorf("the patch changes the mode of %s, and a proposal holds no mode", d.To),
			"set that mode yourself with chmod, and try the patch again")
	case d.takesNewName():
		return advice.With(fmt.Errorf("%s must be executable, and a proposal holds no mode", d.To),
			"move or copy %s yourself, and make the patch again", d.From)
	}
	return advice.With(fmt.Errorf("%s must be executable, and a proposal holds no mode", d.To),
		`change its "new file mode" to 100644 in the patch, and run chmod after the apply`)
}
