package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// medians times each contender once an iteration, so that all meet the same
// load, and returns their median times in milliseconds.
func medians(b *testing.B, contenders ...func()) (ms []float64) {
	times := make([][]time.Duration, len(contenders))
	for _, contender := range contenders {
		contender()
	}
	for b.Loop() {
		for i, contender := range contenders {
			start := time.Now()
			contender()
			times[i] = append(times[i], time.Since(start))
		}
	}
	for _, all := range times {
		slices.Sort(all)
		ms = append(ms, all[len(all)/2].Seconds()*1000)
	}
	b.ReportMetric(0, "ns/op")
	return ms
}

func mustBare(b *testing.B, dir string, argv ...string) {
	if out, err := bare(dir, argv...); err != nil {
		b.Fatalf("%v: %v\n%s", argv, err, out)
	}
}

// BenchmarkOverhead is what a level adds to a patched run of "true".
func BenchmarkOverhead(b *testing.B) {
	need(b, "true")
	small, large := project(b, "a", "", ".env", ""), project(b, "a", "", ".env", "", "7/7/.env", "")
	for i := range 100_000 {
		plant(b, large.Workspace, fmt.Sprintf("%d/%d/%d.py", i/1000, i/20%50, i), "")
	}
	for _, level := range append(levels(), None) {
		b.Run(string(level), func(b *testing.B) {
			trial := func(o Options) func() {
				s := open(b, level, o)
				return func() { output(b, s, []string{"true"}, edit("a", "patched")) }
			}
			contenders := []func(){func() { mustBare(b, "", "true") }, trial(small), trial(large)}
			bubblewrap := strings.Fields("bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --new-session --die-with-parent true")
			if exec.Command(bubblewrap[0], bubblewrap[1:]...).Run() == nil {
				contenders = append(contenders, func() { mustBare(b, "", bubblewrap...) })
			}
			ms := medians(b, contenders...)
			b.ReportMetric(ms[1]-ms[0], "added-ms")
			b.ReportMetric(ms[2]-ms[0], "added-ms-100k")
			b.ReportMetric(ms[2]/ms[1], "100k/small")
			b.ReportMetric(ms[1]/ms[0], "x-bare")
			if len(ms) > 3 {
				b.ReportMetric(ms[3]-ms[0], "bwrap-added-ms")
				b.ReportMetric(ms[1]/ms[3], "x-bwrap")
			}
		})
	}
}

// BenchmarkWarmTrial sets a trial after the baseline beside the same edit and
// test outside. Each edit is new, so that both must compile.
func BenchmarkWarmTrial(b *testing.B) {
	for _, tt := range []struct {
		project func(testing.TB) Options
		path    string
		argv    []string
	}{
		{goProject, "m.go", []string{"go", "test", "-count=1"}},
		{rustProject, "src/lib.rs", []string{"cargo", "test", "--offline"}},
	} {
		for _, level := range append(levels(), None) {
			b.Run(tt.argv[0]+"/"+string(level), func(b *testing.B) {
				o, twin := tt.project(b), tt.project(b).Workspace
				outside(b, twin, tt.argv...)
				s := open(b, level, o)
				output(b, s, tt.argv)
				text, err := os.ReadFile(filepath.Join(twin, tt.path))
				must(b, err)
				next := func() string {
					return strings.Replace(string(text), "version-1", fmt.Sprint(time.Now().UnixNano()), 1)
				}
				ms := medians(b,
					func() { plant(b, twin, tt.path, next()); mustBare(b, twin, tt.argv...) },
					func() { output(b, s, tt.argv, edit(tt.path, next())) })
				b.ReportMetric(ms[0], "outside-ms")
				b.ReportMetric(ms[1], "trial-ms")
				b.ReportMetric(ms[1]/ms[0], "x-outside")
			})
		}
	}
}
