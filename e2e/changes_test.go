package e2e

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// A case in testdata/changes is a project. «old|new» is the user's own change, and ‹old|new›
// is all that the proposal may add.
var (
	usersChange = regexp.MustCompile(`(?s)«(.*?)\|(.*?)»`)
	followUp    = regexp.MustCompile(`(?s)‹(.*?)\|(.*?)›`)
)

func TestAChangeIsFinishedWithEachRunner(t *testing.T) {
	eachProject(t, "testdata/changes", func(t *testing.T, p project) {
		p.commit(t, func(text string) string {
			return followUp.ReplaceAllString(usersChange.ReplaceAllString(text, "$1"), "$1")
		})
		changed := func(text, follow string) string {
			return followUp.ReplaceAllString(usersChange.ReplaceAllString(text, "$2"), follow)
		}
		p.writeFiles(t, func(text string) string { return changed(text, "$1") })

		exit, _ := strconv.Atoi(p.setting("exit"))
		said := p.must(t, exit, "agent", append([]string{"fix", "--engine", "search"}, strings.Fields(p.setting("flags"))...)...)
		p.must(t, 0, "approve", "--approve")
		for _, f := range p.files {
			if got, want := read(t, p.dir, f.Name), changed(string(f.Data), "$2"); got != want {
				t.Errorf("%s is\n%s\nwant\n%s\nagent said\n%s", f.Name, got, want, said)
			}
		}
	})
}
