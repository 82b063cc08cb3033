package failure

import (
	"strings"
	"testing"
)

func TestTestNamesInAQuestion(t *testing.T) {
	for question, want := range map[string]string{
		"why does the test fail?":              "",
		"Why does test_total fail?":            "test_total",
		"what broke (tests/cart.py::test_a)?":  "tests/cart.py::test_a",
		"why is `adds two items` red":          "adds two items",
		"why do the latest tests' runs crash?": "",
	} {
		if got := strings.Join(testNamesIn(question), "|"); got != want {
			t.Errorf("%s: got %q", question, got)
		}
	}
}
