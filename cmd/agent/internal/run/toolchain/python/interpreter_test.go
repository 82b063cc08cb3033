package python

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/testrun"
)

type files = testproject.Files

func install(t *testing.T, programs ...string) string {
	t.Setenv("VIRTUAL_ENV", "")
	t.Setenv("PYENV_VERSION", "")
	return testproject.Install(t, programs...)
}

func project(t *testing.T, all files) testrun.Project {
	return testrun.Project{Workspace: testproject.Open(t, all)}
}

func TestInterpreter(t *testing.T) {
	bin := install(t, "python", "py")
	if got := interpreter(project(t, nil), "python3"); filepath.Dir(got) != bin || testrun.ProgramName(got) != "python" {
		t.Errorf("without python3: got %s", got)
	}
	p := project(t, files{".venv/bin/python": "", ".venv/Scripts/python.exe": ""})
	for _, got := range []string{interpreter(p, "python3"), interpreterOf(p, "pytest")} {
		if !strings.HasPrefix(got, p.Abs(".venv")) {
			t.Errorf("with a .venv: got %s", got)
		}
	}
}

func TestShim(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("pyenv-win's shims are left alone")
	}
	root := install(t)
	testproject.Write(t, root, files{
		"shims/python3": "", "version": "3.8.1\n", "elsewhere/bin/python3": "",
		"versions/3.8.1/bin/python3": "", "versions/3.11.9/bin/python3": "", "versions/3.11.10/bin/python3": "",
	})
	t.Setenv("PATH", filepath.Join(root, "shims"))
	for version, want := range map[string]string{
		"": "versions/3.8.1/bin", "3.11.9\r\n": "versions/3.11.9/bin", "3.11": "versions/3.11.10/bin",
		"3.1": "shims", "system": "shims", "../elsewhere": "shims",
	} {
		got := interpreter(project(t, files{".python-version": version}), "python3")
		if got != filepath.Join(root, want, "python3") {
			t.Errorf("version %q: got %s, want it in %s", version, got, want)
		}
	}
}
