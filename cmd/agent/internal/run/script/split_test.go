package script

import (
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for line, want := range map[string]string{
		"unit && integration":                    "unit\nintegration",
		"lint 2>&1 | tee log && test":            "lint 2>&1 | tee log\ntest",
		`echo "a && b" && grep 'x;y' f`:          "echo \"a && b\"\ngrep 'x;y' f",
		"cd web && lint && cd ../api && test":    "cd web && lint\ncd web && cd ../api && test",
		"export A=1 && B='x y' && one && two":    "export A=1 && B='x y' && one\nexport A=1 && B='x y' && two",
		"A=1 one && two $(find . -name x) ${HI}": "A=1 one\ntwo $(find . -name x) ${HI}",
		"one && cd ..":                           "one\ncd ..",
		"one && two || true":                     "one && two || true",
		"one && two; three":                      "one && two; three",
		"(cd a && one) && two":                   "(cd a && one) && two",
		"server & wait-for && test":              "server & wait-for && test",
	} {
		if got := strings.Join(Split(line), "\n"); got != want {
			t.Errorf("%s: got %q", line, got)
		}
	}
}

func TestJoinsCommands(t *testing.T) {
	for line, want := range map[string]bool{
		"unit && integration":    true,
		"cd web && lint && test": true,
		"cd web && test":         false,
		`echo "a && b"`:          false,
		"one; two":               false,
	} {
		if got := JoinsCommands(line); got != want {
			t.Errorf("%s: got %t", line, got)
		}
	}
}
