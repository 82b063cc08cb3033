package golang

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/testrun"
)

func TestEveryModuleWithTestsIsRun(t *testing.T) {
	for want, files := range map[string]testproject.Files{
		"go test ./a/... && GOWORK=off go -C b test ./...": {"go.work": "use ./a", "a/go.mod": "module a", "a/a_test.go": "", "b/go.mod": "module b", "b/x/b_test.go": ""},
		"go -C server test ./...":                          {"server/go.mod": "module s", "server/s_test.go": ""},
		"go test ./...":                                    {"go.mod": "module m\nignore (\n\t./samples\n)", "samples/a/go.mod": "module a", "samples/a/a_test.go": ""},
	} {
		if got := strings.Join(everyModule(testrun.Project{Workspace: testproject.Open(t, files)}).Command, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestModulesBeside(t *testing.T) {
	top := t.TempDir()
	testproject.Write(t, top, testproject.Files{
		"app/go.work":    "use (\n\t.\n\t\"../used one\" // why\n)\n",
		"app/go.mod":     "module app\nreplace x v1.0.0 => ../x\nreplace y => other v1.0.0\n// replace z => ../z\nreplace p => ../plain\n",
		"app/sub/go.mod": "module sub\nreplace (\n\tn => ../../n\n)\n", "app/sub/a_test.go": "",
		"x/go.mod": "module x\nreplace far => ../far\n", "used one/go.mod": "", "n/go.mod": "", "far/go.mod": "", "z/go.mod": "", "plain/file": "",
	})
	var got []string
	for _, dir := range modulesBeside(filepath.Join(top, "app")) {
		got = append(got, filepath.Base(dir))
	}
	if !slices.Equal(got, []string{"used one", "x", "n", "far"}) {
		t.Errorf("got %q", got)
	}
}
