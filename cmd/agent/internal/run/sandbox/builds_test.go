package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func need(t testing.TB, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not installed", program)
	}
}

// outside runs a command as the user would, and skips if that does not work.
func outside(t testing.TB, dir string, argv ...string) string {
	t.Helper()
	need(t, argv[0])
	out, err := bare(dir, argv...)
	if err != nil {
		t.Skipf("%s does not work here: %v\n%s", argv[0], err, out)
	}
	return strings.TrimSpace(out)
}

// atEachSandbox leaves out None, which builds as the other scratch copies do,
// wherever there is a sandbox to try.
func atEachSandbox(t *testing.T, test func(*testing.T, Level)) {
	t.Parallel()
	all := levels()
	if len(all) == 0 {
		all = []Level{None}
	}
	for _, level := range all {
		t.Run(string(level), func(t *testing.T) { test(t, level) })
	}
}

// printsEachVersion runs a file as it is, under two patches of its own size in
// quick succession, and as it is again. It returns the four outputs.
func printsEachVersion(t *testing.T, s *Sandbox, path string, argv ...string) (outputs []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(s.opts.Workspace, path))
	must(t, err)
	for _, version := range []string{"version-1", "version-2", "version-3", "version-1"} {
		var patch []File
		if version != "version-1" {
			patch = append(patch, edit(path, strings.Replace(string(text), "version-1", version, 1)))
		}
		out := output(t, s, argv, patch...)
		if outputs = append(outputs, out); !strings.Contains(out, version) {
			t.Errorf("want %s, got\n%s", version, out)
		}
	}
	return outputs
}

func python(t *testing.T) string {
	name := "python3"
	if runtime.GOOS == "windows" {
		name = "python"
	}
	return outside(t, "", name, "-c", "import sys; print(sys.executable)")
}

func TestPythonBytecodeHidesNoPatch(t *testing.T) {
	interpreter := python(t)
	atEachSandbox(t, func(t *testing.T, level Level) {
		for _, mode := range []string{"timestamp", "unchecked-hash"} {
			o := project(t, "code_.py", `print("version-1")`)
			outside(t, o.Workspace, interpreter, "-m", "compileall", "--invalidation-mode", mode, ".")
			printsEachVersion(t, open(t, level, o), "code_.py", interpreter, "-c", "import code_")
		}
	})
}

func TestPythonEditableInstallsSeeThePatch(t *testing.T) {
	interpreter := python(t)
	atEachSandbox(t, func(t *testing.T, level Level) {
		o := project(t, "src/by_path.py", `print("version-1")`, "lib/by_finder.py", `print("version-1")`)
		outside(t, o.Workspace, interpreter, "-m", "venv", "--without-pip", ".venv")
		venv := ".venv/bin/python"
		if runtime.GOOS == "windows" {
			venv = ".venv/Scripts/python.exe"
		}
		site := outside(t, "", filepath.Join(o.Workspace, venv), "-c", "import sysconfig; print(sysconfig.get_path('purelib'))")
		// The two forms that setuptools writes.
		plant(t, site, "a.pth", filepath.Join(o.Workspace, "src"), "b.pth", "import __editable___b_finder",
			"__editable___b_finder.py", `import sys, importlib.util as u
MAPPING = {"by_finder": r"`+filepath.Join(o.Workspace, "lib", "by_finder")+`"}
class Finder:
    def find_spec(name, path=None, target=None):
        return u.spec_from_file_location(name, MAPPING[name] + ".py") if name in MAPPING else None
sys.meta_path.append(Finder)
`)
		s := open(t, level, o)
		printsEachVersion(t, s, "src/by_path.py", venv, "-c", "import by_path")
		printsEachVersion(t, s, "lib/by_finder.py", filepath.Join(o.Workspace, venv), "-c", "import by_finder")
	})
}

func TestNodeFindsPackagesUnderAMemoryCap(t *testing.T) {
	need(t, "node")
	atEachSandbox(t, func(t *testing.T, level Level) {
		o := project(t, "main.js", `require("dep")("version-1")`,
			"node_modules/dep/index.js", `module.exports = require("hoisted")`,
			"../node_modules/hoisted/index.js", `module.exports = console.log`)
		o.MemoryMiB = 256 // far below what Node reserves
		printsEachVersion(t, open(t, level, o), "main.js", "node", "main.js")
	})
}

func goProject(t testing.TB) Options {
	return project(t, "go.mod", "module m\n\ngo 1.21\n",
		"m.go", "package m\n\nfunc Version() string { return \"version-1\" }\n",
		"m_test.go", "package m\n\nimport \"testing\"\n\nfunc TestVersion(t *testing.T) { t.Log(Version()) }\n")
}

func TestGoStartsWarmAndStaysWarm(t *testing.T) {
	need(t, "go")
	atEachSandbox(t, func(t *testing.T, level Level) {
		o := goProject(t)
		o.MemoryMiB = 1024
		outputs := printsEachVersion(t, open(t, level, o), "m.go", "go", "test", "-x", "-v", "-vet=off", "-count=1")
		// The user's cache has the standard library, as this test was built with it.
		if outside(t, o.Workspace, "go", "list", "-f", "{{.Stale}}", "testing") == "false" && strings.Contains(outputs[0], " -p testing ") {
			t.Error("the first run compiled the standard library again")
		}
		if !strings.Contains(outputs[1], " -p m ") || strings.Contains(outputs[3], " -p m ") {
			t.Errorf("only a patched package should be compiled again:\n%s\n%s", outputs[1], outputs[3])
		}
	})
}

func TestWarmFoldersCannotBePoisoned(t *testing.T) {
	atEachLevel(t, func(t *testing.T, level Level) {
		users := t.TempDir()
		t.Setenv("GOCACHE", users)
		o := project(t, "go.mod", "", "Cargo.toml", "", "target/CACHEDIR.TAG", "", "a", "")
		s, before := open(t, level, o), snapshot(t, o.Workspace, "")
		for _, dir := range []string{"$GOCACHE", "$CARGO_TARGET_DIR"} {
			output(t, s, do("write", dir+"/built"))
			output(t, s, do("write", dir+"/poison"), edit("a", "patched"))
			output(t, s, do("remove", dir+"/built"), edit("a", "patched"))
			for _, patch := range [][]File{{edit("a", "other")}, nil} {
				equal(t, dir+" from the baseline", sees(t, s, dir+"/built", patch...), "written")
				equal(t, dir+" from a trial", sees(t, s, dir+"/poison", patch...), "absent")
			}
		}
		equal(t, "the user's caches", snapshot(t, users, "")+snapshot(t, o.Workspace, ""), before)
	})
}

func rustProject(t testing.TB) Options {
	const manifest = "[package]\nversion = \"0.1.0\"\nedition = \"2021\"\nname = "
	return project(t, "Cargo.toml", manifest+"\"m\"\n[dependencies]\ndep = { path = \"dep\" }\n[lib]\ndoctest = false\n",
		"dep/Cargo.toml", manifest+"\"dep\"\n", "dep/src/lib.rs", "pub fn show(text: &str) { println!(\"{text}\") }\n",
		"src/lib.rs", "#[test]\nfn version() { dep::show(\"version-1\") }\n")
}

func TestCargoStaysWarmAndNeverStale(t *testing.T) {
	outside(t, "", "cargo", "--version")
	atEachSandbox(t, func(t *testing.T, level Level) {
		o, argv := rustProject(t), []string{"cargo", "test", "--offline", "--", "--nocapture"}
		outside(t, o.Workspace, argv...)
		s, before := open(t, level, o), snapshot(t, o.Workspace, "")
		for i, out := range printsEachVersion(t, s, "src/lib.rs", argv...) {
			dependencyIsWarm := i > 0 || level == Namespaces
			rebuiltDependency := dependencyIsWarm && strings.Contains(out, "Compiling dep")
			rebuiltUnchanged := i == 3 && strings.Contains(out, "Compiling")
			if rebuiltDependency || rebuiltUnchanged {
				t.Errorf("run %d was not warm:\n%s", i, out)
			}
		}
		equal(t, "the workspace", snapshot(t, o.Workspace, ""), before)
	})
}

func TestCargoBuildMovesBetweenCopies(t *testing.T) {
	outside(t, "", "cargo", "--version")
	t.Parallel()
	o, argv := rustProject(t), []string{"cargo", "test", "--offline", "--", "--nocapture"}
	plant(t, o.Workspace, "dep/src/lib.rs", `pub fn show(_: &str) { println!("in {}", env!("CARGO_MANIFEST_DIR")) }`)
	for range 2 { // each sandbox holds a copy of its own
		if res, out := run(t, open(t, None, o), Job{Argv: argv}); !strings.Contains(out, "in "+res.Root) {
			t.Errorf("want the path %s in\n%s", res.Root, out)
		}
	}
}

func TestMavenIsNeverStale(t *testing.T) {
	if os.Getenv("COUNTERSIGN_TEST_MAVEN") == "" {
		t.Skip("Maven is slow to start: set COUNTERSIGN_TEST_MAVEN=1, after scripts/prepare-cases.sh")
	}
	plugin := func(name, version string) string {
		return "<plugin><artifactId>maven-" + name + "-plugin</artifactId><version>" + version + "</version></plugin>"
	}
	pom := `<project><modelVersion>4.0.0</modelVersion><groupId>m</groupId><artifactId>m</artifactId><version>1</version>
		<properties><maven.compiler.release>17</maven.compiler.release></properties>
		<dependencies><dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId>
		<version>5.10.2</version></dependency></dependencies><build><plugins>` +
		plugin("resources", "3.3.1") + plugin("compiler", "3.13.0") + plugin("surefire", "3.2.5") + "</plugins></build></project>"
	atEachSandbox(t, func(t *testing.T, level Level) {
		const source = "src/main/java/M.java"
		o := project(t, "pom.xml", pom, source, `class M { static void show() { System.out.println("version-1"); } }`,
			"src/test/java/MTest.java", `class MTest { @org.junit.jupiter.api.Test void shows() { M.show(); } }`)
		o.MemoryMiB = 1024 // far below what two JVMs reserve
		argv := []string{"mvn", "-B", "-o", "test"}
		outside(t, o.Workspace, argv...)
		printsEachVersion(t, open(t, level, o), source, argv...)
	})
}
