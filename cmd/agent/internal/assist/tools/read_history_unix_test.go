//go:build unix

package tools

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/dev/testproject"
	"countersign/internal/audit"
)

// BenchmarkReadHistory reports how much more CPU time 20,000 files take than 2,000,
// git's own included. Every file is added by a commit, and has changed since.
func BenchmarkReadHistory(b *testing.B) {
	for _, perFolder := range []int{100, 20_000} {
		b.Run(fmt.Sprint(perFolder, "-in-a-folder"), func(b *testing.B) {
			few, many := changedProject(b, 2000, perFolder), changedProject(b, 20_000, perFolder)
			var fewTime, manyTime time.Duration
			for b.Loop() {
				fewTime += timeToReadHistory(b, few)
				manyTime += timeToReadHistory(b, many)
			}
			b.ReportMetric(fewTime.Seconds()/float64(b.N), "cpu-s/2000")
			b.ReportMetric(manyTime.Seconds()/float64(b.N), "cpu-s/20000")
			b.ReportMetric(float64(manyTime)/float64(fewTime), "ratio")
		})
	}
}

func changedProject(b *testing.B, count, perFolder int) *Toolbox {
	ws := testproject.Open(b, testproject.Files{".env": "TOKEN=sk-9f8e7d6c5b\n"})
	git := func(args ...string) { testproject.Git(b, ws.Dir(), append([]string{"-c", "gc.auto=0"}, args...)...) }
	git("init")
	for version := range 2 {
		files := testproject.Files{}
		for n := range count {
			files[fmt.Sprintf("d%d/f%d.txt", n/perFolder, n)] = fmt.Sprintf("file %d, version %d\n", n, version)
		}
		testproject.Write(b, ws.Dir(), files)
		if version == 0 {
			git("add", "-A")
			git("commit", "-qm", "Write")
		}
	}
	return &Toolbox{
		Workspace: ws, Tester: &recorder{}, HasHistory: true, Limit: MaxResult, Audit: audit.Log{Path: filepath.Join(b.TempDir(), "log")},
	}
}

func timeToReadHistory(b *testing.B, box *Toolbox) time.Duration {
	start := cpuTime(b)
	results, err := box.Run(b.Context(), []model.Call{{Name: "read_history", Arguments: []byte("{}")}})
	if err != nil || !strings.Contains(results[0].JSON, "+file 0, version 1") {
		b.Fatal(results, err)
	}
	return cpuTime(b) - start
}

func cpuTime(b *testing.B) (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if err := syscall.Getrusage(who, &usage); err != nil {
			b.Fatal(err)
		}
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
