//go:build unix

package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestPolicyOpensToolchainsAndNothingElse(t *testing.T) {
	base := realPath(t.TempDir())
	home := filepath.Join(base, "home")
	plant(t, home,
		".ssh/key", "", ".aws/credentials", "", ".npmrc", "", "other/.git/config", "", "other/bin/node", "", "other/.env", "",
		".local/share/state/file", "", ".local/lib/python3.12/site-packages/a.py", "", ".local/bin/python3", "",
		"pipx/tool/pyvenv.cfg", "", "pipx/tool/bin/tool", "", "sdk/go/pkg/tool/compile", "", "sdk/go/bin/go", "",
		"built/bin/python3", "", "built/lib/python3.12/os.py", "", "go/pkg/mod/m/go.mod", "", "go/src/private/key", "",
		"project/.venv/pyvenv.cfg", "home = "+home+"/built/bin", "project/venv/pyvenv.cfg", "home = "+home+"/.aws/bin",
		"project/venv/bin/activate", "")
	must(t, os.Chmod(home+"/pipx/tool/bin/tool", 0o755))
	// A stranger's workspace may link anywhere.
	for link, target := range map[string]string{
		".local/bin/tool": "pipx/tool/bin/tool", "project/venv/bin/python": ".ssh/key", "project/node_modules": ".ssh",
	} {
		must(t, os.Symlink(filepath.Join(home, target), filepath.Join(home, link)))
	}
	t.Setenv("HOME", home)
	t.Setenv("GOPATH", "")
	t.Setenv("GOMODCACHE", "")
	t.Setenv("PATH", strings.ReplaceAll("~:~/.local/bin:~/sdk/go/bin:~/other/bin:.", "~", home))
	h := surveyHost(realToolchains)
	h.private = slices.DeleteFunc(h.private, func(dir string) bool { return within(realPath(dir), base) })
	p := newPolicy(Options{Workspace: home + "/project", StateDir: home + "/.local/share/state"}, h)
	p.openProgram(home + "/.ssh/key")

	for _, name := range strings.Fields(`.local/lib/python3.12/site-packages/a.py pipx/tool/pyvenv.cfg sdk/go/pkg/tool/compile
		built/lib/python3.12/os.py go/pkg/mod/m/go.mod other/bin/node ../beside`) {
		equal(t, name, p.at(filepath.Join(home, name)), readable)
	}
	for _, name := range strings.Fields(".ssh/key .aws/credentials .npmrc other/.env .local/share/state/file go/src/private/key project") {
		equal(t, name, p.at(filepath.Join(home, name)), closed)
	}
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"[build]\njobs = 2\n":                                     "[build]\njobs = 2\n",
		"[registry]\ntoken = \"x\"\n":                             "[registry]\n\n",
		"index = \"https://me:x@example.com/\"":                   "index = \"https://example.com/\"",
		"<a><servers>\n<id>x</id>\n</servers><mirrors/></a>":      "<a><mirrors/></a>",
		"<properties><db.Password>x</db.Password></properties>\n": "<properties></properties>\n",
	} {
		equal(t, text, string(redact([]byte(text), toolchains(realToolchains("")).all(func(t Needs) []string { return t.Credentials }))), want)
	}
}

func TestSeatbeltProfile(t *testing.T) {
	const hostile = `/Users/me/") (allow default) ("`
	p := policy{Rules: map[string]access{
		"/Users": closed, "/Users/me": closed, "/Users/me/.pyenv": readable, hostile: closed, hostile + "/copy": writable,
	}}
	args := seatbeltArgs(&p, false, nil)
	equal(t, "parameters", strings.Join(args[:len(args)-1], " "), "-D P0=/Users -D P1="+hostile+"/copy -D P2=/Users/me/.pyenv -p")
	rest := args[len(args)-1]
	for _, rule := range []string{
		"(deny default)",
		`(deny file-read* file-write* network-bind network-outbound (subpath (param "P0")))`,
		`(allow file-read* file-write* network-bind network-inbound network-outbound (subpath (param "P1")))`,
		`(allow file-read* (subpath (param "P2")))`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, rule); !found {
			t.Fatalf("%s is missing or out of order in\n%s", rule, args[len(args)-1])
		}
	}
	for _, network := range []bool{false, true} {
		args := seatbeltArgs(&p, network, nil)
		profile := args[len(args)-1]
		equal(t, "the network", strings.Contains(profile, "remote ip"), network)
		equal(t, "a path in the profile", strings.Contains(profile, "/Users"), false)
		equal(t, "brackets", strings.Count(profile, "("), strings.Count(profile, ")"))
	}
}
