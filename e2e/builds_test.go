package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// userWithTool is userWithFiles, but skips the test if tool is not installed.
func userWithTool(t *testing.T, tool string, files map[string]string) *user {
	t.Helper()
	if _, err := exec.LookPath(tool); err != nil {
		t.Skipf("%s is not installed", tool)
	}
	return userWithFiles(t, files)
}

// fixWithReply has a scripted model give one reply, and returns what the model was sent.
func fixWithReply(t *testing.T, u *user, text string, flags ...string) string {
	t.Helper()
	var sent strings.Builder
	model := newScripted(reply{Text: text})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = io.NopCloser(io.TeeReader(r.Body, &sent))
		model.ServeHTTP(w, r)
	}))
	args := append([]string{"fix", "--json", "--engine", "model", "--max-steps", "1", "--unconfined-trials", "--host", server.URL}, flags...)
	out, _ := u.command("agent", args...).Output()
	server.Close()
	if lastEvent(t, out).Verdict != "passes" {
		t.Fatalf("the reply did not pass:\n%s", out)
	}
	return sent.String()
}

const brokenSum = `#include "sum.h"

int sum(const int *values, int count) {
    int total = 0;
    for (int i = 1; i < count; i++) {
        total += values[i];
    }
    return total;
}
`

func sumProject() map[string]string {
	return map[string]string{
		"CMakeLists.txt": `cmake_minimum_required(VERSION 3.16)
project(sum C)
enable_testing()
add_executable(test_sum tests/test_sum.c sum.c)
add_test(NAME adds COMMAND test_sum)
if(EXTRA)
  add_test(NAME extra COMMAND test_sum)
endif()
`,
		"CMakePresets.json": `{"version": 3, "configurePresets": [{"name": "dev", "binaryDir": "${sourceDir}/build"}],
"testPresets": [{"name": "unit", "configurePreset": "dev"}]}`,
		"sum.h": "int sum(const int *values, int count);\n",
		"sum.c": brokenSum,
		"tests/test_sum.c": `#include <assert.h>
#include "../sum.h"

int main(void) {
    int values[] = {4, 7, 20};
    assert(sum(values, 3) == 31);
    assert(sum(values, 1) == 4);
    assert(sum(values, 0) == 0);
    return 0;
}
`,
	}
}

func (u *user) ctest(t *testing.T, code int, options ...string) {
	t.Helper()
	u.must(t, 0, "cmake", append([]string{"-S", ".", "-B", "build"}, options...)...)
	u.must(t, 0, "cmake", "--build", "build")
	u.must(t, code, "ctest", "--test-dir", "build", "-C", "Debug")
}

func TestTheSearchTakesCFromRedToGreen(t *testing.T) {
	t.Parallel()
	u := userWithTool(t, "ctest", sumProject())
	u.must(t, 0, "agent", "fix", "--engine", "search", "--unconfined-trials")
	u.must(t, 0, "approve", "--approve")
	u.ctest(t, 0)

	// A file from a backup is older than the build that the first run kept.
	u.must(t, 1, "agent", "fix", "--engine", "search", "--unconfined-trials")
	u.write(t, "sum.c", brokenSum)
	past := time.Now().Add(-time.Hour)
	if err := os.Chtimes(filepath.Join(u.dir, "sum.c"), past, past); err != nil {
		t.Fatal(err)
	}
	fixWithReply(t, u, "```c\n"+strings.Replace(brokenSum, "i = 1", "i = 0", 1)+"```")
}

func TestAUsersOwnCTestCommandIsRebuiltWithItsOptions(t *testing.T) {
	for _, c := range []struct{ command, level string }{
		{"ctest --test-dir build -V", "auto"}, {"ctest --test-dir build", "none"}, {"ctest --preset unit", "none"},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			u := userWithTool(t, "ctest", sumProject())
			u.ctest(t, 8, "-DEXTRA=ON")
			u.writeConfig(t, "test: {command: "+c.command+"}\nsandbox: {level: "+c.level+"}\n")
			_, function, _ := strings.Cut(strings.Replace(brokenSum, "i = 1", "i = 0", 1), "\n\n")
			sent := fixWithReply(t, u, "```c\n"+function+"```", "--test", "extra")
			if !strings.Contains(sent, "int total = 0;") || !strings.Contains(sent, "return total;") {
				t.Errorf("the evidence lacks the whole function:\n%s", sent)
			}
			u.must(t, 0, "approve", "--approve")
			u.ctest(t, 0)
		})
	}
}

func gradleProject(repository string) map[string]string {
	return map[string]string{
		"settings.gradle": "rootProject.name = 'calc'\n",
		"build.gradle": fmt.Sprintf(`plugins { id 'java' }
repositories { maven { url = '%s'; allowInsecureProtocol = true } }
dependencies {
  testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.10.2'
}
test { useJUnitPlatform() }
assert gradle.startParameter.initScripts.empty == project.hasProperty('usersOwn')
`, repository),
		"src/main/java/Calc.java": "class Calc {\n  static int twice(int n) {\n    return n + 2;\n  }\n}\n",
		"src/test/java/CalcTest.java": `class CalcTest {
  @org.junit.jupiter.api.Test void doubles() { org.junit.jupiter.api.Assertions.assertEquals(6, Calc.twice(3)); }
}
`,
	}
}

// The user's Gradle downloads JUnit from a server of the test's own. The build script
// fails if a run of agent's sees the user's gradle.properties.
func TestGradleGoesFromRedToGreen(t *testing.T) {
	t.Parallel()
	home, _ := os.UserHomeDir()
	jars := filepath.Join(home, ".m2", "repository")
	repository := httptest.NewServer(http.FileServer(http.Dir(jars)))
	defer repository.Close()
	u := userWithTool(t, "gradle", gradleProject(repository.URL))
	if _, err := os.Stat(filepath.Join(jars, "org/junit/platform/junit-platform-launcher/1.10.2")); err != nil {
		t.Skip("gradle has no JUnit; run scripts/prepare-cases.sh")
	}
	gradleHome := &user{dir: t.TempDir()}
	gradleHome.write(t, "gradle.properties", "usersOwn=yes\n")
	u.env = []string{"GRADLE_USER_HOME=" + gradleHome.dir}

	if out := u.must(t, 4, "agent", "fix", "--engine", "search", "--unconfined-trials"); !strings.Contains(out, "run once: gradle test") {
		t.Fatalf("before any download:\n%s", out)
	}
	u.must(t, 1, "gradle", "--no-daemon", "test")
	repository.Close()
	fixWithReply(t, u, "```java\nstatic int twice(int n) {\n  return n * 2;\n}\n```")
	u.must(t, 0, "approve", "--approve")
	u.must(t, 0, "gradle", "--no-daemon", "--offline", "test")
}

func TestGradleWithNoLoopbackIsANamedCause(t *testing.T) {
	t.Parallel()
	u := userWithTool(t, "gradle", map[string]string{"build.gradle": "plugins { id 'java' }\n"})
	u.writeConfig(t, "sandbox: {level: landlock}\n")
	doctor, _ := u.command("agent", "doctor", "--host", closedAddress()).Output()
	if runtime.GOOS != "linux" || !strings.Contains(string(doctor), "ok    sandbox") {
		t.Skip("the landlock level is not available")
	}
	if out := u.must(t, 4, "agent", "fix", "--engine", "search"); !strings.Contains(out, "Gradle needs a loopback") {
		t.Errorf("got:\n%s", out)
	}
}
