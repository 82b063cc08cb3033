//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"countersign/proposal"
)

// A contest runs approve and git in turn, so that both meet the same noise.
type contest struct {
	b         *testing.B
	dir       string
	wall, cpu [2][]float64 // milliseconds: approve's, git's
}

func (c *contest) run(side, wantCode int, argv ...string) {
	var stderr bytes.Buffer
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stderr = c.dir, &stderr
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != wantCode {
		c.b.Fatalf("%v: %v: %s", argv, err, &stderr)
	}
	c.wall[side] = append(c.wall[side], time.Since(start).Seconds()*1000)
	c.cpu[side] = append(c.cpu[side], (cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()).Seconds()*1000)
}

func (c *contest) report() {
	median := func(all []float64) float64 { return slices.Sorted(slices.Values(all))[len(all)/2] }
	c.b.ReportMetric(0, "ns/op")
	c.b.ReportMetric(median(c.wall[0]), "approve-ms")
	c.b.ReportMetric(median(c.wall[1]), "git-ms")
	c.b.ReportMetric(median(c.wall[0])/median(c.wall[1]), "x-git")
	c.b.ReportMetric(median(c.cpu[0])/median(c.cpu[1]), "x-git-cpu")
}

// reportMemory needs GNU time. A child of this process would count the
// benchmark's own memory as its peak.
func (c *contest) reportMemory(unit string, argv ...string) {
	cmd := exec.Command("/usr/bin/time", append([]string{"-f", "peak %M"}, argv...)...)
	cmd.Dir = c.dir
	out, _ := cmd.CombinedOutput() // git diff exits 1
	if peak := regexp.MustCompile(`peak (\d+)\n$`).FindSubmatch(out); peak != nil {
		kib, _ := strconv.ParseFloat(string(peak[1]), 64)
		c.b.ReportMetric(kib/1024, unit)
	}
}

func build(b *testing.B) string {
	needGit(b)
	program := filepath.Join(b.TempDir(), "approve")
	cmd := exec.Command("go", "build", "-o", program, ".")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	noUserConfig(b)
	return program
}

// oneLineChange returns a file of n lines, and a change to the middle one.
func oneLineChange(path string, n int) (before, after string, c proposal.Change) {
	var text []byte
	for i := range n {
		text = fmt.Appendf(text, "    total_%d += f(x)\n", i)
	}
	old := fmt.Sprintf("total_%d +=", n/2)
	replacement := strings.Replace(old, "+", "-", 1)
	return string(text), strings.Replace(string(text), old, replacement, 1), change(path, string(text), old, replacement)
}

// BenchmarkPreview sets a preview of one changed line beside git diff --no-index.
func BenchmarkPreview(b *testing.B) {
	program := build(b)
	for _, lines := range []int{10, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(lines, "-lines"), func(b *testing.B) {
			before, after, change := oneLineChange("f.py", lines)
			p := newProject(b, map[string]string{"f.py": before, "../after.py": after})
			p.propose(change)
			ours, theirs := append([]string{program}, p.args()[1:]...), []string{"git", "diff", "--no-index", "f.py", "../after.py"}
			c := contest{b: b, dir: p.dir}
			for b.Loop() {
				c.run(0, 0, ours...)
				c.run(1, 1, theirs...)
			}
			c.report()
			c.reportMemory("approve-MiB", ours...)
			c.reportMemory("git-MiB", theirs...)
		})
	}
}

// BenchmarkApply sets --approve beside git apply, which keeps no undo data and
// flushes nothing. BenchmarkFlushes, in internal/apply, has that cost apart.
func BenchmarkApply(b *testing.B) {
	program := build(b)
	for _, size := range []struct{ files, lines int }{{1, 10}, {1, 100_000}, {1, 1_000_000}, {200, 10}} {
		b.Run(fmt.Sprintf("%d-files-of-%d-lines", size.files, size.lines), func(b *testing.B) {
			p := newProject(b, nil)
			var changes []proposal.Change
			for i := range size.files {
				before, _, change := oneLineChange(fmt.Sprint(i, ".py"), size.lines)
				p.write(change.Path, before)
				changes = append(changes, change)
			}
			p.propose(changes...)
			p.write("../fix.patch", p.approve("--patch"))
			ours := append([]string{program}, p.args("--approve")[1:]...)
			c := contest{b: b, dir: p.dir}
			for b.Loop() {
				c.run(0, 0, ours...)
				p.approve("undo")
				p.propose(changes...)
				c.run(1, 0, "git", "apply", "../fix.patch")
				p.git("", "apply", "-R", "../fix.patch")
			}
			c.report()
			c.reportMemory("approve-MiB", ours...)
			p.approve("undo")
			c.reportMemory("git-MiB", "git", "apply", "../fix.patch")
		})
	}
}

// BenchmarkManyLargeFiles reports the peak memory for 40 files of 8 MB.
func BenchmarkManyLargeFiles(b *testing.B) {
	program := build(b)
	p := newProject(b, nil)
	var changes []proposal.Change
	for i := range 40 {
		before, _, change := oneLineChange(fmt.Sprint(i, ".py"), 325_000)
		p.write(change.Path, before)
		changes = append(changes, change)
	}
	c := contest{b: b, dir: p.dir}
	for b.Loop() {
		p.propose(changes...)
		c.reportMemory("preview-MiB", append([]string{program}, p.args()[1:]...)...)
		c.reportMemory("apply-MiB", append([]string{program}, p.args("--approve")[1:]...)...)
		c.reportMemory("undo-MiB", append([]string{program}, p.args("undo")[1:]...)...)
	}
}
