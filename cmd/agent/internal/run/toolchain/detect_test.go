package toolchain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/testrun"

	"countersign/cmd/agent/internal/run/sandbox"
)

type files = map[string]string

func install(t *testing.T, programs ...string) {
	t.Setenv("VIRTUAL_ENV", "")
	t.Setenv("PYENV_VERSION", "")
	testproject.Install(t, programs...)
}

func TestDetect(t *testing.T) {
	install(t, "python3", "go", "node", "npm", "mvn")
	const class, function = "import unittest\nclass T(unittest.TestCase): pass\n", "def test_a():\n    assert 1\n"
	const member = `{"scripts":{"test":"node --test"}}`
	manyFiles := files{"test_z.py": function}
	for i := range 60 {
		manyFiles[fmt.Sprintf("test_a%d.py", i)] = class
	}
	for _, c := range []struct {
		files         files
		name, command string
	}{
		{files{"test_a.py": class}, "unittest", "python3 -m unittest"},
		{files{"a_test.py": class}, "unittest", "python3 -m unittest discover -p *_test.py"},
		{files{"tests/test_a.py": class}, "unittest", "python3 -m unittest discover -s tests"},
		{files{"tests/test_a.py": class, "tests/__init__.py": ""}, "unittest", "python3 -m unittest"},
		{files{"src/p/__init__.py": "", "src/p/tests/__init__.py": "", "src/p/tests/test_a.py": class}, "unittest", "python3 -m unittest discover -s src"},
		{files{"test_a.py": class + "class TestMixin:\n    pass\ndef test_main():\n    run()\n"}, "unittest", "python3 -m unittest"},
		{files{"test_a.py": class + function}, "pytest", "python3 -m pytest"},
		{files{"tests/unit/test_a.py": function}, "pytest", "python3 -m pytest"},
		{files{"test_a.py": class, "pyproject.toml": "[tool.pytest.ini_options]"}, "pytest", "python3 -m pytest"},
		{files{"go.mod": "module m", "scripts/test_a.py": class, "package.json": "{}"}, "go test", "go test ./..."},
		{files{"go.work": "go 1.22\nuse (\n\t./a\n\t./b // b\n)\n", "a/go.mod": "module a", "b/go.mod": "module b"}, "go test", "go test ./a/... ./b/..."},
		{files{"go.mod": "module m", "tests/test_a.py": class}, "go test + unittest", "go test ./... && python3 -m unittest discover -s tests"},
		{files{"Cargo.toml": "", "test_a.py": class}, "unittest", "python3 -m unittest"},
		{files{"Cargo.toml": "[workspace]"}, "cargo test", "cargo test --workspace"},
		{files{"pom.xml": ""}, "maven", "mvn test"},
		{files{"a.test.mjs": `import "node:test"`}, "node --test", "node --test"},
		{files{"package.json": `{"devDependencies":{"vitest":"3"}}`}, "vitest", "npx vitest"},
		{files{"package.json": `{"scripts":{"test":"cross-env A=1 jest --coverage"}}`}, "jest", "npm test"},
		{files{"package.json": `{"scripts":{"test":"node --experimental-vm-modules node_modules/jest/bin/jest.js"}}`}, "jest", "npm test"},
		{files{"package.json": `{"scripts":{"test":"jest | tee log"}}`}, "command", "npm test"},
		{files{"package.json": `{"scripts":{"test":"npm run -s unit && tsd","unit":"c8 -r lcov node --test"}}`}, "node --test", "npm test"},
		{files{"package.json": `{"scripts":{"test":"tsc && yarn unit","unit":"nyc jest"}}`}, "jest", "npm test"},
		{files{"package.json": `{"scripts":{"test":"npm run unit && tsc","unit":"jest"}}`}, "jest", "npm test"},
		{files{"package.json": `{"scripts":{"test":"node --test a && node --test b"}}`}, "node --test", "npm test"},
		{files{"package.json": `{"scripts":{"test":"npm test"}}`}, "command", "npm test"},
		{files{"package.json": `{"scripts":{"test":"mocha"}}`}, "mocha", "npm test"},
		{files{"package.json": `{"scripts":{"test":"nyc --reporter=text _mocha && jest"}}`}, "mocha, jest", "npm test"},
		{files{"package.json": `{"scripts":{"test":"tape 'test/*.js' | tap-spec"}}`}, "tape", "npm test"},
		{files{"package.json": `{"scripts":{"test":"xo && ava"}}`}, "ava", "npm test"},
		{files{"package.json": `{"scripts":{"test":"NODE_OPTIONS=--x jest && tsc"}}`}, "command", "npm test"},
		{files{"package.json": `{"workspaces":["p/*"]}`, "p/a/package.json": member}, "workspaces", "npm run test --workspaces --if-present"},
		{files{"package.json": `{"workspaces":{"packages":["p/**"]}}`, "yarn.lock": "", "p/a/b/package.json": member}, "workspaces", "yarn workspaces run test"},
		{files{"pnpm-workspace.yaml": "packages: ['p/*']", "p/a/package.json": member}, "workspaces", "pnpm --recursive run test"},
		{files{"pnpm-workspace.yaml": "packages: ['p/*', '!p/a']", "p/a/package.json": member}, "", ""},
		{files{"package.json": `{"workspaces":["a"],"scripts":{"test":"pnpm -r test"}}`, "a/package.json": member}, "workspaces", "npm test"},
		{files{"package.json": `{"workspaces":["a"],"scripts":{"test":"tsc -b && npm test -ws"}}`, "a/package.json": member}, "node --test", "npm test"},
		{files{"package.json": `{"workspaces":["a"],"scripts":{"test":"pnpm -r --filter b test"}}`, "a/package.json": member}, "command", "npm test"},
		{files{"test_a.py": class + "def test_b(tmp_path):\n    check(tmp_path)\n"}, "pytest", "python3 -m pytest"},
		{files{"test_a.py": class + "class Base: pass\nclass TestB(Base):\n    def test_b(self): pass\n"}, "pytest", "python3 -m pytest"},
		{files{"test_a.py": class + "class TestM:\n    def test_b(self): pass\nclass TestC(TestM, T): pass\n"}, "unittest", "python3 -m unittest"},
		{files{"test_a.py": class, "app/checks/test_b.py": function}, "pytest", "python3 -m pytest"},
		{files{"tests.py": class + "    def test_a(self): pass\n", "test_b.py": function}, "pytest", "python3 -m pytest -o python_files=test*.py *_test.py"},
		{manyFiles, "pytest", "python3 -m pytest"},
		{files{"manage.py": "import django", "a/tests.py": class}, "django", "python3 manage.py test"},
		{files{"site/manage.py": "import django", "site/a/tests.py": class}, "django", "python3 site/manage.py test site"},
		{files{"manage.py": "import django", "pytest.ini": ""}, "pytest", "python3 -m pytest"},
		{files{"package.json": `{"scripts":{"test":"echo \"Error: no test specified\" && exit 1"}}`}, "", ""},
		{files{"a.py": "", "node_modules/x/test_a.py": class, "venv/test_a.py": class, "package.json": "{"}, "", ""},
	} {
		suite, err := project(testproject.Open(t, c.files)).Detect()
		if err != nil {
			if c.name != "" || !errors.Is(err, testrun.ErrNoSuite) {
				t.Errorf("%v: %v", c.files, err)
			}
		} else if command := strings.Join(suite.Command(), " "); suite.Name() != c.name || command != c.command {
			t.Errorf("%v: got %s, %q; want %s, %q", c.files, suite.Name(), command, c.name, c.command)
		}
	}
}

type executorFunc func(sandbox.Job) (sandbox.Result, error)

func (f executorFunc) Run(_ context.Context, job sandbox.Job) (sandbox.Result, error) { return f(job) }

func TestFromCommandKeepsArguments(t *testing.T) {
	install(t)
	ws := testproject.Open(t, files{"node_modules/jest/package.json": `{"bin":"bin/jest.js"}`, "package.json": `{"scripts":{"unit":"jest -t 'a b'"}}`})
	for _, c := range []struct{ command, name, kept string }{
		{"python3 -W error -m unittest discover -s tests/unit", "unittest", "python3 -W error {scratch}/countersign_unittest.py discover -s tests/unit"},
		{"pytest -x -m slow", "pytest", "countersign_pytest.py -x -m slow"},
		{"uv run pytest -x", "pytest", "uv run python {scratch}/countersign_pytest.py -x"},
		{`C:\Windows\py.exe -3 -m pytest`, "pytest", "py.exe -3 {scratch}"},
		{"python3 run.py -m pytest", "command", "python3 run.py -m pytest"},
		{"go test -race ./pkg/... -run X -args -y", "go test", "./pkg/... -race -run X -args -y"},
		{"npm.cmd run unit -- --bail 2 --ci", "jest", "jest.js -t a b --ci --reporters"},
		{"python3 manage.py test shop --parallel 4 -v2", "django", "countersign_django.py manage.py test shop -v2"},
		{"cargo +nightly test -p a -- --nocapture x", "cargo test", "cargo +nightly test --offline --no-fail-fast -p a -- x"},
		{"mvn.cmd -pl a test", "maven", "--fail-at-end -pl a test"},
		{"npx", "command", "npx"},
	} {
		suite, argv := project(ws).FromCommand(strings.Fields(c.command), ""), ""
		report := run(t, suite, executorFunc(func(job sandbox.Job) (sandbox.Result, error) {
			argv = strings.Join(job.Argv, " ")
			return sandbox.Result{}, sandbox.ErrNotFound
		}), testrun.Request{})
		keepsArguments := strings.Contains(argv, c.kept) && slices.Equal(suite.Command(), strings.Fields(c.command))
		if suite.Name() != c.name || !keepsArguments {
			t.Errorf("%s: %s ran %s", c.command, suite.Name(), argv)
		}
		namesCure := report.Status == testrun.MissingProgram && strings.Contains(report.Text(500), "install")
		if !namesCure || suite.Check() == nil {
			t.Errorf("%s, not installed: %s, and Check gives %v", c.command, report.Text(500), suite.Check())
		}
	}
}

func TestCheck(t *testing.T) {
	install(t, "node", "sh", "python3")
	ws := testproject.Open(t, files{".venv/bin/python": "", ".venv/Scripts/python.exe": "", ".venv/pyvenv.cfg": "include-system-site-packages = false"})
	for _, c := range []struct{ command, junit, want string }{
		{"", "", "empty"}, {"jest", "", "npm install"}, {"pytest", "", "-m pip install pytest"},
		{"sh run.sh", "../out.xml", "outside the workspace"}, {"./absent.sh", "", "not found"},
	} {
		if err := project(ws).FromCommand(strings.Fields(c.command), c.junit).Check(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.command, err, c.want)
		}
	}
}

func TestGuards(t *testing.T) {
	ws := testproject.Open(t, files{
		"Makefile": "test: lib.c\n\tcc lib.c\n\t@./ci/run.sh\n", "lib.c": "x", "lib.py": "x", "check.py": "x",
		"ci/run.sh": "flake8 lib.py\npython3 -u check.py\n", "ci/other.sh": "x",
		"package.json": `{"scripts":{"test":"jest -c ci/j.json","all":"npm run it && npm run all","preit":"make","it":"sh ci/other.sh"}}`,
	})
	for _, c := range []struct{ command, guarded, open string }{
		{"python3 -m unittest", "a/b/conftest.py ConfTest.py tox.ini setup.cfg pyproject.toml unittest.py sitecustomize.py", "lib.py Makefile"},
		{"make test", "Makefile GNUmakefile ci/run.sh check.py conftest.py", "lib.c lib.py ci/other.sh"},
		{"./ci/run.sh", "ci/run.sh check.py", "Makefile lib.py"},
		{"npm test", "package.json jest.config.ts vite.config.mjs ci/j.json", "src/config.js"},
		{"npm run all", "package.json Makefile ci/run.sh ci/other.sh", "lib.c"},
		{"go test ./...", "go.mod go.work", "main.go"},
		{"cargo test", "a/Cargo.toml .cargo/config.toml", "src/lib.rs"},
		{"mvn test", "a/pom.xml .mvn/maven.config", "src/main/java/A.java"},
	} {
		suite := project(ws).FromCommand(strings.Fields(c.command), "")
		for want, names := range map[bool]string{true: c.guarded, false: c.open} {
			for name := range strings.FieldsSeq(names) {
				if suite.Guards(name) != want {
					t.Errorf("%s: Guards(%q) is not %v", c.command, name, want)
				}
			}
		}
	}
}
