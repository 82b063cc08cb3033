package e2e

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestWallBetweenTheBinaries(t *testing.T) {
	for _, rule := range []struct {
		program, links string
		never          []string
	}{
		{"approve", "countersign/cmd/approve/internal/apply", []string{"net/http", "os/exec", "github.com/ollama", "countersign/cmd/agent"}},
		{"agent", "github.com/ollama/ollama/api", []string{"countersign/cmd/approve"}},
	} {
		for _, system := range []string{"linux", "darwin", "windows"} {
			list := exec.Command("go", "list", "-deps", "../cmd/"+rule.program)
			list.Env = append(os.Environ(), "GOOS="+system)
			out, err := list.Output()
			linked := strings.Fields(string(out))
			if err != nil || !slices.Contains(linked, rule.links) {
				t.Fatalf("%s on %s: %v; the list lacks %s", rule.program, system, err, rule.links)
			}
			for _, pkg := range linked {
				if slices.ContainsFunc(rule.never, func(banned string) bool { return strings.HasPrefix(pkg, banned) }) {
					t.Errorf("%s links %s on %s", rule.program, pkg, system)
				}
			}
		}
	}
}
