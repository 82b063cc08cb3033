package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func load(t *testing.T, user, project string) (*Config, error) {
	t.Helper()
	dir, userPath := t.TempDir(), filepath.Join(t.TempDir(), "config.yaml")
	for path, content := range map[string]string{userPath: user, filepath.Join(dir, FileName): project} {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Load(userPath, dir)
}

func TestSavedFormsReadTheSame(t *testing.T) {
	const clean = "test:\n  command: [go, test, 1.10]\n  timeout: 90s\nhide: [data/]\n"
	wide := "\xff\xfe"
	for _, r := range strings.ReplaceAll(clean, "\n", "\r\n") {
		wide += string(r) + "\x00"
	}
	for _, saved := range []string{clean, "\ufeff" + clean, wide, "# caf\xe9\n" + clean, "---\n" + clean + "---\n", strings.Replace(clean, "[go, test, 1.10]", "go test 1.10", 1)} {
		c, err := load(t, "", saved)
		if err != nil {
			t.Fatalf("%q: %v", saved, err)
		}
		if got := fmt.Sprintf("%q %v %q", c.Test.Command, time.Duration(c.Test.Timeout), c.Hide); got != `["go" "test" "1.10"] 1m30s ["**/data"]` {
			t.Errorf("%q: got %s", saved, got)
		}
	}
}

func TestCommandAsOneString(t *testing.T) {
	for line, want := range map[string]string{
		`pytest -k "a or b" ''`:     `["pytest" "-k" "a or b" ""]`,
		`.venv\Scripts\python -m x`: `[".venv\\Scripts\\python" "-m" "x"]`,
		`go test -run='A|B' ./...`:  `["go" "test" "-run=A|B" "./..."]`,
		`make && make test`:         "", `A=1 pytest`: "", `pytest $ARGS`: "", `pytest t/*.py`: "", `pytest "open`: "", `~/bin/t`: "",
	} {
		words, ok := splitWords(line)
		got := fmt.Sprintf("%q", words)
		if !ok {
			got = ""
		}
		if got != want {
			t.Errorf("%s: got %s, %v", line, got, ok)
		}
	}
}

func TestErrorsNameTheLineAndTheCure(t *testing.T) {
	for project, want := range map[string]string{
		"\nprotekt: [a]":                                  `line 2: unknown key "protekt"; the keys here are test, checks, protect, hide`,
		"host: elsewhere":                                 `line 1: a workspace cannot set "host"`,
		"sandbox: {network: true}":                        `a workspace cannot set "sandbox"`,
		"test: pytest":                                    "expected keys here: test.command",
		"test: {command: a | b}":                          `[sh, -c, "a | b"]`,
		"test: {command: []}":                             "the command is empty",
		"test: {timeout: 30}":                             "with its unit",
		"test: {scopes: {all: [a]}}":                      "which is test.command",
		"hide: ['[']":                                     "not a valid glob",
		"hide: [a]\nhide: [b]":                            "already defined",
		"hide: [a]\n---\nhide: [b]":                       "a second document",
		strings.Repeat("#\n", maxSize):                    "64 KiB",
		"test:\n\tcommand: [tab, first]":                  "line 2: it is indented with a tab",
		"```yaml\nhide: [a]\n```":                         "line 1: it is a Markdown fence",
		"test:\n  junit: a\n  timeout:\u00a02m\nhide: []": "line 3: it has a no-break space",
	} {
		if _, err := load(t, "", project); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40q: got %v, want %s", project, err, want)
		}
	}
	if _, err := load(t, "context: 1.9", ""); !strings.Contains(fmt.Sprint(err), "whole number") {
		t.Errorf("got %v", err)
	}
}

func TestAWorkspaceOnlyTightens(t *testing.T) {
	c, err := load(t, "protect: ['*.sql']\ntest: {command: [mine], scopes: {own: [own]}}", "protect: [/gen]\ntest: {command: [theirs]}")
	if err != nil {
		t.Fatal(err)
	}
	for path, protected := range map[string]bool{"a/B.SQL": true, "gen/x": true, "a/gen/x": false, "a/.Countersign.yaml": true} {
		if (c.Protected(path) != "") != protected {
			t.Errorf("%s: protected is %v", path, !protected)
		}
	}
	if !c.FromWorkspace(c.Test.Command) || c.FromWorkspace(c.Test.Scopes["own"]) {
		t.Error("the origin of a command is wrong")
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("test: &t {command: 'a \"b\"', scopes: {x: [y]}}\nhide: a"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var p Project
		if parse("f", data, &p) == nil && p.Test.Command != nil && p.Test.Command[0] == "" {
			t.Error("a command without a program was accepted")
		}
	})
}

func TestAServiceIsOneAddress(t *testing.T) {
	for address, isValid := range map[string]bool{
		"127.0.0.1:5432": true, "db.internal:1": true, `"[::1]:6379"`: true, "/run/db.sock": true,
		"5432": false, "localhost": false, "localhost:0": false, "localhost:70000": false, `"*:80"`: false, "db.sock": false,
	} {
		if _, err := load(t, "sandbox: {services: ["+address+"]}", ""); (err == nil) != isValid {
			t.Errorf("%s: got %v", address, err)
		}
	}
	if _, err := load(t, "", "sandbox: {services: [/run/db.sock]}"); err == nil {
		t.Error("a workspace opened a service")
	}
}
