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
		mine, theirs, ratios = append(mine, a), append(theirs, p), append(ratios, a/p)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(mine), "ms")
	b.ReportMetric(median(theirs), "peer-ms")
	b.ReportMetric(median(ratios), "x-peer")
}

// BenchmarkFixCalculator sets agent fix beside one bare run of the tests.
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

// BenchmarkFirstRequest times a question, from the start of agent until the
// server has it, in a workspace of 100,000 files, beside python -c pass. Python
// gets -S, so that what is installed in it cannot slow it down.
func BenchmarkFirstRequest(b *testing.B) {
	needPython(b)
	u := newUser(b, "")
	for i := range 100_000 {
		u.write(b, fmt.Sprintf("p%03d/m%d.py", i/100, i%100), "")
	}
	model, arrived := newScripted(reply{Text: "Yes.", Fault: "stall", Forever: true}), make(chan time.Time, 1)
	model.record = func(int, []byte) { arrived <- time.Now() }
	server := httptest.NewServer(model)
	defer server.Close()
	var peak float64
	paired(b, func() float64 {
		agent, start := u.command("agent", "--host", server.URL, "Why?"), time.Now()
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
