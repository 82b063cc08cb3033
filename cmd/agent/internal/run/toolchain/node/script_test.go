package node

import (
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/testrun"
)

func TestABareGlobIsLeftToTheShell(t *testing.T) {
	k := pkg{Project: testrun.Project{Workspace: testproject.Open(t, nil)}, dir: "."}
	for script, direct := range map[string]bool{
		"tape test/*.js": false, "jest test/*.js": false, "mocha test/**/*.js": false,
		"tape 'test/*.js'": true, "mocha test/*.js": true, "node --test test/*.js": true,
	} {
		s := parseStep(script)
		s.owner, s.script = k, "test"
		if l, ok := k.planLaunch("npm", "test", []step{s}); !ok || l.bypass != direct {
			t.Errorf("%s: started directly: %v, planned: %v", script, l.bypass, ok)
		}
	}
}
