//go:build unix

package history

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/workspace"
)

// A project is a repository that hides the folder "private", and ignores "local".
type project struct {
	*testing.T
	dir string
}

func newProject(t *testing.T, files testproject.Files) project {
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(t.TempDir(), "config"))
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	p := project{t, t.TempDir()}
	p.git("init")
	p.write(".gitignore", "local/\n")
	testproject.Write(t, p.dir, files)
	p.commit("Start")
	return p
}

func (p project) git(args ...string) { testproject.Git(p, p.dir, args...) }

func (p project) write(path, text string) { testproject.Write(p, p.dir, testproject.Files{path: text}) }

func (p project) remove(path string) {
	if err := os.Remove(filepath.Join(p.dir, path)); err != nil {
		p.Fatal(err)
	}
}

func (p project) commit(subject string) {
	p.git("add", "-A")
	p.git("commit", "--allow-empty", "-m", subject)
}

func (p project) open() *Repository {
	ws, err := workspace.Open(p.dir, "private/**")
	if err != nil {
		p.Fatal(err)
	}
	r := Open(p.Context(), ws)
	p.Cleanup(func() { r.Close(); ws.Close() })
	return r
}

// everything returns all the text that the package will give about the project.
func (p project) everything() string {
	const limit = 1 << 20
	view := View{p.open(), "."}
	var out strings.Builder
	files, diff := view.Changes(limit, limit)
	fmt.Fprintln(&out, files, diff, view.Log(maxCommits))
	for _, c := range view.Commits(maxCommits) {
		_, diff, _ := view.Diff(c.ID, limit)
		fmt.Fprintln(&out, c.Subject, diff)
		for _, path := range slices.AppendSeq(view.Since(c), view.Uncommitted(view.inView)) {
			today, _ := view.today(path)
			text, _, _ := view.Text(c, path, today.text)
			fmt.Fprintln(&out, text)
		}
	}
	return out.String()
}

func (p project) wantOnly(shown string, withheld ...string) {
	p.Helper()
	all := p.everything()
	if !strings.Contains(all, shown) {
		p.Errorf("%q is not shown in:\n%s", shown, all)
	}
	for _, text := range withheld {
		if strings.Contains(all, text) {
			p.Errorf("%q is shown in:\n%s", text, all)
		}
	}
}

func TestAValueThatMovedToAHiddenFileIsWithheld(t *testing.T) {
	for _, c := range []struct{ line, path, hidden, secret string }{
		{`STRIPE = "sk-9f8e7d6c5b"`, ".env", "PAYMENTS=sk-9f8e7d6c5b\n", "9f8e7d"},
		{`login("bob", "tangerine")`, "local/.env", "export SHOP='tangerine' # ours\r\n", "tangerine"},
		{`const dbPassword = 'abcd';`, "secrets.yaml", "db:\n  pass: abcd\n", "abcd"},
		{`open("tangerine")`, "private/a.ini", "[shop]\ndoor = tangerine\n", "tangerine"},
		{`word = "tangerine"`, "private/pw", "\ufefftangerine\n", "tangerine"},
		{`url := "postgres://u:p@s$w(d!@host/db"`, ".env", "DB_PASSWORD=p@s$w(d!\n", "s$w(d"},
		{`connect(password="tangerine")`, ".env", "DATABASE_URL=postgres://u:tangerine@host/db\n", "tangerine"},
		{`run("mysql -pZx81Zx81Zx")`, "credentials.json", `{"a":1,"db":"Zx81Zx81Zx"}`, "Zx81"},
		{`words = "correct horse battery"`, "private/notes.md", "It is correct horse battery now.\n", "horse"},
		{`# the token is 0a1b2c3d4e`, "private/list.csv", "ann,0a1b2c3d4e,7\n", "0a1b2c"},
		{`self.apiKey = "replaced-since"`, ".env", "API_KEY=another-one\n", "replaced"},
		{`ROWS = ["a\nMIIEvQ1BADANBgkq\n"]`, "deploy.pem", "MIIEvQ1BADANBgkq\n", "MIIE"},
		{`return margin * volume - rebate`, "private/price.py", "def f():\n    return margin * volume - rebate\n", "rebate"},
		{`T = "sk-9f8e7d6c5b"`, ".env", "\xff\xfeT\x00=\x00" + strings.Join(strings.Split("sk-9f8e7d6c5b\n", ""), "\x00") + "\x00", "9f8e7d"},
		{"K = '''-----BEGIN PRIVATE KEY-----\nMIIEvQ1BADANBgkqhk\n-----END PRIVATE KEY-----'''", "notes", "x\n", "MIIE"},
	} {
		for _, committed := range []bool{false, true} {
			const rest = "\n\ndef a_function_that_stays(): pass\ndef another_that_stays(): pass\n"
			p := newProject(t, testproject.Files{"conf.py": c.line + rest + "RATE = 2\n"})
			p.write("conf.py", "load()"+rest+"RATE = 3\n")
			p.write(c.path, c.hidden)
			if committed {
				p.commit("Move it")
			}
			p.wantOnly("-RATE = 2", c.secret)
		}
	}
}

func TestOrdinaryValuesThatAHiddenFileSharesAreShown(t *testing.T) {
	old := []string{`DEBUG = "true"`, `port = 8080`, `host = "localhost"`, `n = row["quantity"]`, `k = env["API_KEY"]`, `API_KEY = load()`, `return total`, `bucket = "invoices-2024" + a`}
	p := newProject(t, testproject.Files{
		"conf.py": strings.Join(old, "\n") + "\n", "__init__.py": "", "private/__init__.py": "",
		".env":         "DEBUG=true\nPORT=8080\nHOST=localhost\nAPI_KEY=sk-9f8e7d6c5b\nBUCKET=invoices-2024\n",
		"private/rows": "name,quantity\nreturn total\n",
	})
	p.write("conf.py", `bucket = "invoices-2024" + b`+"\n")
	for _, line := range old {
		p.wantOnly("\n-"+line+"\n", Mark)
	}
	p.wantOnly("+++ b/__init__.py")
}

func TestAHiddenFileIsWithheldUnderEachOfItsNames(t *testing.T) {
	text := func(first string) string { return first + "\nann 1\nbob 2\ncy 3\ndee 4\n" }
	for name, names := range map[string][]string{
		"into hiding":           {"a.txt", "private/a.txt"},
		"by a chain":            {"a.txt", "b/b.txt", "c.txt", ".env"},
		"into an ignored place": {"a.txt", "b.txt", "local/.env"},
		"out, and then deleted": {".env", "a.txt", "b.txt", ""},
		"out and in again":      {"private/a", "a.txt", "b.txt", "private/b"},
	} {
		for _, lastCommitted := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				p := newProject(t, testproject.Files{names[0]: text("eve 0"), "other": "plain\n"})
				for i, next := range names[1:] {
					p.write(names[i], text(fmt.Sprint("eve ", 10+i)))
					p.commit("Edit")
					if p.remove(names[i]); next != "" {
						p.write(next, text(fmt.Sprint("eve ", 20+i)))
					}
					if lastCommitted || i+2 < len(names) {
						p.commit("Rename")
					}
				}
				p.wantOnly("+plain", "eve", "ann")
			})
		}
	}
}

func TestACopyOfAHiddenFileIsWithheld(t *testing.T) {
	p := newProject(t, testproject.Files{".env": "A=1\nTOKEN=sk-9f8e7d6c5b\n", "other": "plain\n"})
	p.git("mv", ".env", "sample")
	p.wantOnly("+plain", "A=1", "9f8e")
	p.commit("Rename it, with sk-9f8e7d6c5b")
	p.write("sample", "A=1\nTOKEN=\n")
	p.commit("Blank it")
	p.wantOnly("+plain", "9f8e")
}

func TestALaterFileOfTheSameNameIsShown(t *testing.T) {
	p := newProject(t, testproject.Files{"conf": "ann 1\n"})
	p.git("mv", "conf", ".env")
	p.commit("Hide")
	p.write("conf", "first\n")
	p.commit("Another")
	p.write("conf", "second\n")
	p.wantOnly("-first\n+second", "ann")
}

func TestAKeyMayMoveAboveTheWorkspace(t *testing.T) {
	p := newProject(t, testproject.Files{"app/conf.py": "T = 'sk-9f8e7d6c5b'\n\nRATE = 2\n"})
	p.write("app/conf.py", "T = load()\n\nRATE = 3\n")
	p.write(".env", "T=sk-9f8e7d6c5b\n")
	p.dir = filepath.Join(p.dir, "app")
	p.wantOnly("-RATE = 2", "9f8e")
}

func TestWhatGitStatusLeavesOutIsLeftOut(t *testing.T) {
	p := newProject(t, testproject.Files{
		".gitignore": "*.top\n", ".gitattributes": "filtered filter=strip\n",
		"app/skipped": "1\n", "app/assumed": "1\n", "app/dropped.mine": "1\n", "app/edited": "1\n",
	})
	p.write("app/skipped", "2\n")
	p.git("config", "filter.strip.clean", "head -n 1")
	p.write("app/filtered", "1\nwithheld\n")
	p.commit("Second")
	p.git("update-index", "--skip-worktree", "app/skipped")
	p.git("update-index", "--assume-unchanged", "app/assumed")
	p.git("rm", "--cached", "app/dropped.mine")
	p.write(".git/info/exclude", "*.excluded\n")
	ignore := filepath.Join(t.TempDir(), "ignore")
	testproject.Write(t, "/", testproject.Files{ignore: "*.mine\n", os.Getenv("GIT_CONFIG_GLOBAL"): "[core]\nexcludesFile = " + ignore + "\n"})
	for _, name := range []string{"skipped", "assumed", "dropped.mine", "a.mine", "a.top", "a.excluded", "node_modules/a"} {
		p.write("app/"+name, "withheld\n")
	}
	p.write("app/filtered", "1\nwithheld too\n")
	p.write("app/edited", "2\n")
	p.write("app/new", "2\n")
	p.dir = filepath.Join(p.dir, "app")
	p.wantOnly("[edited new]", "withheld")
	r := p.open()
	if since := r.Since(r.Commits(2)[1]); since != nil {
		t.Errorf("%v could be put back", since)
	}
}

func TestEachOfManyKeysIsFoundInALargeFile(t *testing.T) {
	var code, rows strings.Builder
	for n := range 300 {
		fmt.Fprintf(&code, "use(%q, 'plain%04d')\n", fmt.Sprintf("key%06d", n), n)
		fmt.Fprintf(&rows, "%s,key%06d\n", strings.Repeat("x", smallFile/256), n)
	}
	p := newProject(t, testproject.Files{"code": code.String() + "use('plain9999')\n"})
	p.write("code", "load()\n")
	p.write("private/rows", rows.String())
	p.wantOnly("plain9999", "key0")
}
