package generic

import (
	"slices"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/testrun"
)

func TestATaskRunnerLeadsToItsScripts(t *testing.T) {
	ws := testproject.Open(t, testproject.Files{"justfile": "test:\n\truby -w check.rb lib.rb\n", "check.rb": "x", "lib.rb": "x"})
	guarded := testrun.Project{Workspace: ws, Toolchains: []testrun.Toolchain{Toolchain()}}.CommandGuards([]string{"just", "test"})
	guardsScripts := slices.Contains(guarded, "justfile") && slices.Contains(guarded, "check.rb")
	if !guardsScripts || slices.Contains(guarded, "lib.rb") {
		t.Errorf("guarded are %q", guarded)
	}
}
