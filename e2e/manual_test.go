package e2e

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"countersign/internal/config"
)

// TestREADMECommands runs the README's first and third blocks of commands. The
// second block would run this test again, so it is only compared with CI's.
func TestREADMECommands(t *testing.T) {
	needPython(t)
	t.Parallel()
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(read(t, "../README.md"), -1)
	if len(blocks) < 3 || !strings.Contains(read(t, "../.ci/run"), "\n"+blocks[1][1]) {
		t.Fatal("the README's second block is not the test command of .ci/run")
	}
	if offline() == nil {
		t.Skip("there is no private network here, and the commands use the default host")
	}
	u := newUser(t, "")
	bin := filepath.Join(u.home, "bin")
	u.dir = ".."
	u.env = []string{"GOBIN=" + bin, "PATH=" + bin + ":" + os.Getenv("PATH")}
	run := func(script string) string {
		return u.must(t, 0, offline()[0], append(offline()[1:], "sh", "-ec", script)...)
	}
	if out := run(blocks[0][1]); !strings.Contains(out, "3 of 3 pass") {
		t.Errorf("the first command gave no tried proposal:\n%s", out)
	}
	project := newUser(t, calculator)
	run(strings.ReplaceAll(blocks[2][1], "~/your/project", project.dir))
	project.must(t, 0, python(), "-B", "-m", "unittest")
}

func TestManualAndCompletionsHaveEveryFlag(t *testing.T) {
	u := newUser(t, "")
	help := u.must(t, 0, "agent", "--help") + u.must(t, 0, "approve", "--help") + u.must(t, 0, "approve", "reject", "--help")
	flags := regexp.MustCompile(`(?m)^ +--([a-z-]+)`).FindAllStringSubmatch(help, -1)
	if len(flags) < 20 {
		t.Fatalf("only %d flags in:\n%s", len(flags), help)
	}
	for path, prefix := range map[string]string{
		"docs/reference.md": "--", "completions/countersign.bash": "--", "completions/countersign.ps1": "--", "completions/countersign.fish": "-l ",
	} {
		text := read(t, "..", path)
		for _, flag := range flags {
			if !strings.Contains(text, prefix+flag[1]) {
				t.Errorf("%s lacks --%s", path, flag[1])
			}
		}
	}
}

func TestManualHasEveryConfigKey(t *testing.T) {
	page := read(t, "../docs/configuration.md")
	var check func(prefix string, keys reflect.Type)
	check = func(prefix string, keys reflect.Type) {
		for _, field := range reflect.VisibleFields(keys) {
			key := prefix + field.Tag.Get("yaml")
			switch {
			case field.Anonymous || !field.IsExported():
			case field.Type.Kind() == reflect.Struct:
				check(key+".", field.Type)
			case !strings.Contains(page, "| `"+key+"` |"):
				t.Errorf("the key %s is not in the manual", key)
			}
		}
	}
	check("", reflect.TypeFor[config.Config]())
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	// A link with a colon leads to the web, and is not checked.
	localLink := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	for _, page := range append(pages, "../README.md", "../CHANGELOG.md") {
		for _, link := range localLink.FindAllStringSubmatch(read(t, page), -1) {
			file, anchor := link[1], link[2]
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, file)
				continue
			}
			if anchor != "" && !slices.Contains(headingAnchors(read(t, target)), anchor) {
				t.Errorf("%s links to #%s, which is not a heading of %s", page, anchor, target)
			}
		}
	}
}

// headingAnchors returns the anchors that GitHub gives to a page's headings.
func headingAnchors(page string) []string {
	punctuation := regexp.MustCompile(`[^\w -]`)
	var anchors []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}
