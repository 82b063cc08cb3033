package golang

import (
	"fmt"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/testrun"
)

func TestSelectNamesOnlyDeclaredTests(t *testing.T) {
	const text = "func TestMain(m *testing.M) {}\nfunc TestA(t *testing.T) {}\nfunc ExampleB() {}\nfunc helper() {}\n"
	p := testrun.Project{Workspace: testproject.Open(t, testproject.Files{"go.mod": "module example.test/m", "nested/go.mod": "module n", "nested/a_test.go": "", "testdata/go.mod": "module d"})}
	for _, c := range []struct{ file, name, want string }{
		{"a_test.go", "TestA/sub", "[example.test/m] [TestA]"},
		{"x/y/a_test.go", "-exec=sh", "[example.test/m/x/y] [ExampleB TestA]"},
		{"nested/a_test.go", "TestA", "[nested:n] [TestA]"},
		{"testdata/a_test.go", "TestA", "[] []"},
	} {
		tests := detect(p).Select(c.file, text, testrun.Name(c.name))
		if got := fmt.Sprint(testrun.Groups(tests), testrun.Keys(tests)); got != c.want {
			t.Errorf("%s in %s: got %s", c.name, c.file, got)
		}
	}
}
