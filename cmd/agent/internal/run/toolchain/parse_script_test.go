package toolchain

import (
	"os/exec"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/run/toolchain/node"
	"countersign/cmd/agent/internal/run/toolchain/python"
)

func TestScriptsAreParsedAndNeverRun(t *testing.T) {
	need(t, "node", "")
	need(t, "python3", "")
	for _, c := range []struct {
		toolchain  testrun.Toolchain
		file, text string
		parses     bool
	}{
		{python.Toolchain(), "-a.py", "raise SystemExit(1)", true},
		{python.Toolchain(), "a.py", "return 1", false},
		{node.Toolchain(), "-a.js", "#!/usr/bin/env node\nprocess.exit(1); return", true},
		{node.Toolchain(), "a.js", "import x from 'absent'; await x", true},
		{node.Toolchain(), "a.js", "export const a = );", false},
		{node.Toolchain(), "a.cjs", "export const a = 1", false},
		{node.Toolchain(), "a.mjs", "return", false},
	} {
		ws := testproject.Open(t, files{c.file: c.text})
		argv := c.toolchain.ParseCommand(project(ws), c.file)
		command := exec.Command(argv[0], argv[1:]...)
		command.Dir = ws.Dir()
		if out, err := command.CombinedOutput(); (err == nil) != c.parses {
			t.Errorf("%s with %q: %v\n%s", c.file, c.text, err, out)
		}
	}
	p := project(testproject.Open(t, files{"package.json": `{"dependencies": {"react": "1"}}`}))
	for _, file := range []string{"src/a.js", "a.ts", "a.txt"} {
		if argv := node.Toolchain().ParseCommand(p, file); argv != nil {
			t.Errorf("%s may hold what Node cannot read, but gets %q", file, argv)
		}
	}
}
