package gradle

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/cmd/agent/internal/run/testrun"
)

func TestTheWrapperLeadsToWhatItDownloaded(t *testing.T) {
	home := t.TempDir()
	t.Setenv("GRADLE_USER_HOME", home)
	p := testrun.Project{Workspace: testproject.Open(t, testproject.Files{
		"build.gradle": "", "gradlew": "", wrapperSettings: "distributionUrl=https\\://example.invalid/gradle-8.5-bin.zip\r\n",
	})}
	if lacks := detect(p).Lacks; lacks == nil || !strings.Contains(lacks.Error(), "has not downloaded gradle-8.5-bin; run once") {
		t.Errorf("before the download: %v", lacks)
	}
	const bin = "wrapper/dists/gradle-8.5-bin/hash/gradle-8.5/bin"
	testproject.Write(t, home, testproject.Files{bin + "/gradle": "", bin + "/gradle.bat": ""})
	if runner := detect(p); runner.Lacks != nil || filepath.Dir(runner.Program) != filepath.Join(home, bin) {
		t.Errorf("after it: %s, %v", runner.Program, runner.Lacks)
	}
}

func TestOnlyDownloadsAreReadInTheUsersHome(t *testing.T) {
	home := t.TempDir()
	t.Setenv("GRADLE_USER_HOME", home)
	testproject.Write(t, home, testproject.Files{"gradle.properties": "", "init.d/a.gradle": "", "caches/modules-2/x": ""})
	n := needs(t.TempDir())
	var want []string
	for _, part := range []string{"wrapper/dists", "jdks", "caches/modules-2"} {
		want = append(want, filepath.Join(home, part))
	}
	homeIsClosed := slices.Equal(n.Private, []string{home}) && n.Settings == nil
	if !homeIsClosed || !slices.Equal(n.Readable, want) {
		t.Errorf("got %+v", n)
	}
}

func TestATestThatNeverEndsIsNamed(t *testing.T) {
	run := &testrun.Run{}
	run.Result.TimedOut = true
	log := newLog(run, nil)
	log.line([]byte(eventMark + `{"Event": "start", "Task": ":a:b:slowTest", "Class": "app.A", "Name": "waits()"}`))
	log.conclude()
	if run.Finished || len(run.Tests) != 1 {
		t.Fatalf("finished is %t, with %+v", run.Finished, run.Tests)
	}
	if run.Tests[0].Name != "a/b/app.A.waits (slowTest)" || run.Tests[0].Outcome != testrun.Fail {
		t.Errorf("got %+v", run.Tests)
	}
}
