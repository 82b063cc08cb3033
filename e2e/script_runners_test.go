package e2e

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const (
	floorHalf = "exports.half = (n) => Math.floor(n / 2);\n"
	mochaHalf = `const assert = require("assert"), { half } = require("../lib");
it("whole", () => assert.equal(half(4), 2));
it("fraction", () => assert.equal(half(5), 2.5));`
	nodeHalf = `const it = require("node:test");` + "\n" + mochaHalf
	tapeHalf = `const test = require("tape"), { half } = require("../lib");
test("whole", async (t) => t.equal(half(4), 2));
test("fraction", async (t) => t.equal(half(5), 2.5));`
)

// preparedTool returns the path of something that scripts/prepare-cases.sh installs.
func preparedTool(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs("../fixtures/tools/" + name)
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil || runtime.GOOS == "windows" {
		t.Skipf("%s is not installed; run scripts/prepare-cases.sh", name)
	}
	return path
}

func userWithFiles(t *testing.T, files map[string]string) *user {
	u := newUser(t, "")
	for name, text := range files {
		u.write(t, name, text)
	}
	return u
}

// mendOneOfTwo takes a project with one failing test of two from red to green.
func mendOneOfTwo(t *testing.T, u *user, fix call, command ...string) {
	t.Helper()
	u.must(t, 1, command[0], command[1:]...)
	server := httptest.NewServer(newScripted(reply{Calls: []call{fix}}))
	defer server.Close()
	out := u.must(t, 0, "agent", "fix", "--engine", "model", "--unconfined-trials", "--host", server.URL)
	if !strings.Contains(out, "1 of 2 pass") || !strings.Contains(out, "2 of 2 pass") {
		t.Fatalf("the tests were not counted one by one:\n%s", out)
	}
	u.must(t, 0, "approve", "--approve")
	u.must(t, 0, command[0], command[1:]...)
}

func TestJavaScriptRunnersGoFromRedToGreen(t *testing.T) {
	for runner, c := range map[string]struct {
		dir, script, tests string
		command            []string
	}{
		"mocha":     {"", "c8 mocha", mochaHalf, []string{"npm", "test"}},
		"tape":      {"", "tape test/*.js", tapeHalf, []string{"npm", "test"}},
		"workspace": {"packages/a/", "mocha", mochaHalf, []string{"npm", "test", "--workspaces"}},
	} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			modules := preparedTool(t, "node_modules")
			u := userWithFiles(t, map[string]string{c.dir + "lib.js": floorHalf, c.dir + "test/half.js": c.tests})
			u.write(t, "package.json", `{"workspaces": ["packages/*"]}`)
			u.write(t, c.dir+"package.json", `{"scripts": {"test": "`+c.script+`"}}`)
			if err := os.Symlink(modules, filepath.Join(u.dir, "node_modules")); err != nil {
				t.Fatal(err)
			}
			mendOneOfTwo(t, u, propose(c.dir+"lib.js", "Math.floor(n / 2)", "n / 2"), c.command...)
		})
	}
}

func TestPlugAndPlayGoesFromRedToGreen(t *testing.T) {
	t.Parallel()
	yarn := preparedTool(t, "node_modules/.bin/yarn")
	u := userWithFiles(t, map[string]string{
		"package.json":            `{"scripts": {"test": "node --test"}, "dependencies": {"two": "portal:./vendor/two"}}`,
		"vendor/two/package.json": `{"name": "two"}`,
		"vendor/two/index.js":     "module.exports = 2;",
		"yarn.lock":               "",
		"lib.js":                  `exports.half = (n) => Math.floor(n / require("two"));`,
		"test/half.js":            nodeHalf,
	})
	u.env = []string{"YARN_ENABLE_NETWORK=0", "YARN_ENABLE_TELEMETRY=0", "YARN_ENABLE_IMMUTABLE_INSTALLS=0", "YARN_GLOBAL_FOLDER=" + t.TempDir()}
	u.must(t, 0, yarn, "install")
	mendOneOfTwo(t, u, propose("lib.js", "Math.floor", "Number"), yarn, "test")
}

func TestDjangoGoesFromRedToGreen(t *testing.T) {
	t.Parallel()
	environment := preparedTool(t, "venv")
	u := userWithFiles(t, map[string]string{
		"manage.py": `import os, sys
from django.core.management import execute_from_command_line
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
execute_from_command_line(sys.argv)
`,
		"settings.py": `INSTALLED_APPS = ["shop"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db"}}
`,
		"shop/__init__.py": "",
		"shop/models.py": `from django.db import models
class Bill(models.Model):
    total = models.IntegerField()
    def half(self):
        return self.total // 2
`,
		"shop/tests.py": `from django.test import TestCase
from shop.models import Bill
class Bills(TestCase):
    def test_whole(self):
        self.assertEqual(Bill.objects.create(total=4).half(), 2)
    def test_fraction(self):
        self.assertEqual(Bill.objects.create(total=5).half(), 2.5)
`,
	})
	u.env = []string{"VIRTUAL_ENV=" + environment}
	mendOneOfTwo(t, u, propose("shop/models.py", "// 2", "/ 2"), filepath.Join(environment, "bin/python"), "-B", "manage.py", "test")
}

// An editable install names the workspace by its absolute path, which a scratch copy does not have.
func TestAnEditableInstallSeesThePatch(t *testing.T) {
	needPython(t)
	for _, level := range []string{"auto", "landlock", "none"} {
		t.Run(level, func(t *testing.T) {
			t.Parallel()
			lacksLevel := level == "landlock" && runtime.GOOS != "linux"
			if runtime.GOOS == "windows" || lacksLevel {
				t.Skip("this system has another layout, or no such level")
			}
			u := userWithFiles(t, map[string]string{
				"src/shop/__init__.py": "def half(n):\n    return n // 2\n",
				"tests/test_half.py": `import unittest, shop
class Half(unittest.TestCase):
    def test_whole(self): self.assertEqual(shop.half(4), 2)
    def test_fraction(self): self.assertEqual(shop.half(5), 2.5)
`,
			})
			u.writeConfig(t, "sandbox:\n  level: "+level+"\n")
			u.must(t, 0, python(), "-m", "venv", "--without-pip", ".venv")
			own := filepath.Join(u.dir, ".venv/bin/python")
			packages, err := exec.Command(own, "-c", "import site; print(site.getsitepackages()[0], end='')").Output()
			if err != nil {
				t.Fatal(err)
			}
			(&user{dir: string(packages)}).write(t, "shop.pth", filepath.Join(u.dir, "src"))
			mendOneOfTwo(t, u, propose("src/shop/__init__.py", "// 2", "/ 2"), own, "-B", "-m", "unittest", "discover", "-s", "tests")
		})
	}
}
