//go:build linux

package e2e

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"countersign/internal/diff"
	"countersign/proposal"
)

func timed(run func()) float64 {
	start := time.Now()
	run()
	return float64(time.Since(start)) / float64(time.Millisecond)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// paired runs ours and peer in turn, each returning milliseconds, and reports
// the medians and the median ratio.
func paired(b *testing.B, ours, peer func() float64) {
	var mine, theirs, ratios []float64
	ours()
	peer()
	for b.Loop() {
		a, p := ours(), peer()
		mine = append(mine, a)
		theirs = append(theirs, p)
		ratios = append(ratios, a/p)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(mine), "ms")
	b.ReportMetric(median(theirs), "peer-ms")
	b.ReportMetric(median(ratios), "x-peer")
}

// BenchmarkFixCalculator compares agent fix with one bare run of the tests.
func BenchmarkFixCalculator(b *testing.B) {
	needPython(b)
	server := httptest.NewServer(newScripted(reply{Calls: []call{propose("calculator.py", "//", "/")}, Forever: true}))
	defer server.Close()
	for _, engine := range []string{"search", "model"} {
		b.Run(engine, func(b *testing.B) {
			u := newUser(b, calculator)
			paired(b,
				func() float64 {
					return timed(func() { u.must(b, 0, "agent", "fix", "--engine", engine, "--host", server.URL) })
				},
				func() float64 { return timed(func() { u.must(b, 1, python(), "-B", "-m", "unittest") }) })
		})
	}
}

// BenchmarkTryGrowth compares the CPU time of agent try on a diff with its time on a
// diff a tenth of the size. The projects have no tests, so no test run is in the
// figures.
func BenchmarkTryGrowth(b *testing.B) {
	const refused = 3
	newFiles := func(_ *user, n int) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, "--- /dev/null\n+++ b/new/%d.txt\n@@ -0,0 +1 @@\n+%d\n", i, i)
		}
		return text.String()
	}
	// Most lines of a lock file are in each of its entries.
	lockFile := func(entries int, version, last string) string {
		var text strings.Builder
		for i := range entries {
			fmt.Fprintf(&text, "package %d\nversion %s.%d\n%s\n%s", i, version, i, last, "a\nb\nc\nd\ne\nf\ng\n")
		}
		return text.String()
	}
	hunksOver := func(onDisk func(n int) string) func(*user, int) string {
		return func(u *user, n int) string {
			u.write(b, "lock.txt", onDisk(n))
			var text strings.Builder
			diff.WriteNames(&text, "lock.txt", true, true)
			diff.WriteHunks(&text, lockFile(n, "1", "dev"), lockFile(n, "2", "dev"))
			return text.String()
		}
	}
	editedFiles := func(u *user, n int) string {
		var text strings.Builder
		for i := range n {
			name := fmt.Sprintf("old/%d.txt", i)
			u.write(b, name, lockFile(20, "1", "dev"))
			diff.WriteNames(&text, name, true, true)
			diff.WriteHunks(&text, lockFile(20, "1", "dev"), lockFile(20, "2", "dev"))
		}
		return text.String()
	}
	for _, c := range []struct {
		name       string
		size, code int
		prepare    func(u *user, size int) (diff string)
	}{
		{"files", proposal.MaxFiles / 10, 0, editedFiles},
		{"too-many-files", 8000, refused, newFiles},
		{"clean-hunks", 3000, 0, hunksOver(func(n int) string { return lockFile(n, "1", "dev") })},
		{"hunks-with-changed-context", 3000, 0, hunksOver(func(n int) string { return lockFile(n, "1", "peer") })},
		{"conflicting-hunks", 3000, refused, hunksOver(func(n int) string { return lockFile(n, "3", "dev") })},
	} {
		b.Run(c.name, func(b *testing.B) {
			cpuOf := func(size int) func() float64 {
				u := newUser(b, "")
				file := filepath.Join(b.TempDir(), "x.diff")
				if err := os.WriteFile(file, []byte(c.prepare(u, size)), 0o644); err != nil {
					b.Fatal(err)
				}
				return func() float64 {
					u.home = b.TempDir() // so that nothing is pending
					try := u.command("agent", "try", file)
					if out, _ := try.CombinedOutput(); try.ProcessState.ExitCode() != c.code {
						b.Fatalf("%v\n%s", try.ProcessState, out)
					}
					return float64(try.ProcessState.UserTime()+try.ProcessState.SystemTime()) / float64(time.Millisecond)
				}
			}
			paired(b, cpuOf(10*c.size), cpuOf(c.size))
		})
	}
}

// BenchmarkFirstRequest times a question, from the start of agent until the
// server has it, in a workspace of 100,000 files, beside python -c pass. Python
// gets -S, so that what is installed in it cannot slow it down.
func BenchmarkFirstRequest(b *testing.B) {
	needPython(b)
	u := newUser(b, "")
	for i := range 100_000 {
		u.write(b, fmt.Sprintf("p%03d/m%d.py", i/100, i%100), "")
	}
	model := newScripted(reply{Text: "Yes.", Fault: "stall", Forever: true})
	arrived := make(chan time.Time, 1)
	model.record = func(int, []byte) { arrived <- time.Now() }
	server := httptest.NewServer(model)
	defer server.Close()
	var peak float64
	paired(b, func() float64 {
		agent := u.command("agent", "--host", server.URL, "Why?")
		start := time.Now()
		if err := agent.Start(); err != nil {
			b.Fatal(err)
		}
		took := (<-arrived).Sub(start)
		// The figure from wait would include this process's memory before the exec.
		_, status, _ := strings.Cut(read(b, filepath.Join("/proc", fmt.Sprint(agent.Process.Pid), "status")), "VmHWM:")
		var kib float64
		if _, err := fmt.Sscan(status, &kib); err != nil {
			b.Fatal(err)
		}
		peak = max(peak, kib/1024)
		_ = agent.Process.Signal(os.Interrupt)
		_ = agent.Wait()
		return float64(took) / float64(time.Millisecond)
	}, func() float64 { return timed(func() { u.must(b, 0, python(), "-S", "-c", "pass") }) })
	b.ReportMetric(peak, "MiB")
}
