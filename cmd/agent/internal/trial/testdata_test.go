package trial

import (
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/testrun"
)

func TestDataIsKnownByWhoNamesIt(t *testing.T) {
	for name, c := range map[string]struct {
		test, code string
		want       bool
	}{
		"the test names it":              {`open("cases/half.out")`, "", true},
		"the test goes through a folder": {`Path("cases").iterdir()`, "", true},
		"the test makes its name":        {`open(f"{folder}/{name}.out")`, "", true},
		"the code names it":              {`assert rate() == 2`, `open("cases/half.out")`, false},
		"both name it":                   {`open("half.out")`, `open("half.out")`, false},
		"the code goes through a folder": {`load("x.out")`, `os.listdir("cases")`, false},
		"the code has only such files":   {`open("cases/half.out")`, `name + ".out"`, true},
		"the code makes its name":        {`open("cases/half.out")`, `open(f"cases/{name}.out")`, false},
		"nothing names it":               {"", "", false},
	} {
		ws := testproject.Open(t, testproject.Files{"cases/half.out": "2.5\n", "test_m.py": c.test, "m.py": c.code, "README.md": "half.out"})
		f, err := draft.Draft{}.Open(ws, "cases/half.out")
		must(t, err)
		patch, err := draft.Draft{}.Rewrite(f, "2\n")
		must(t, err)
		if got := testData(t.Context(), testrun.Project{Workspace: ws}, patch, nil, func(string) bool { return false }); (got != nil) != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
