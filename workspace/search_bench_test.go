package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkSearchAgainstRipgrep searches copies of the standard library's source
// with Search and with rg in turn, and fails unless both find the same lines.
// "x-ripgrep" is the median ratio of their wall times, and the target is 1.5.
//
//	go test ./workspace -run '^$' -bench Ripgrep -benchtime 9x
func BenchmarkSearchAgainstRipgrep(b *testing.B) {
	if _, err := exec.LookPath("rg"); err != nil {
		b.Skip("rg is not installed")
	}
	for _, copies := range []int{1, 10} {
		b.Run(fmt.Sprintf("stdlib-x%d", copies), func(b *testing.B) {
			w, err := Open(copyStdlib(b, copies))
			if err != nil {
				b.Fatal(err)
			}
			defer w.Close()
			for _, c := range [][2]string{
				{"literal", `ErrServerClosed`},
				{"lower-case", `reinterpretation`},
				{"regexp", `func \w+Handler\(`},
				{"any-case", `(?i)deadlock detect`},
				{"alternation", `(FIXME|XXX|HACK)[: ]`},
				{"no-literal", `[a-z]{3}[0-9]{3}[A-Z][a-z]{6}`},
			} {
				b.Run(c[0], func(b *testing.B) { raceRipgrep(b, w, c[1]) })
			}
		})
	}
}

func raceRipgrep(b *testing.B, w *Workspace, pattern string) {
	var ratios []float64
	var ours, theirs time.Duration
	var matches []Match
	var out []byte
	for b.Loop() {
		began := time.Now()
		// The flags give rg our rules: dot files count, and so does .gitignore
		// outside a repository, but no file of the user's or above the folder.
		rg := exec.Command("rg", "--no-config", "--hidden", "--no-require-git", "--no-ignore-global", "--no-ignore-parent",
			"--no-ignore-dot", "--glob=!vendor/", "--line-number", "--null", "--path-separator=/", "--regexp", pattern, ".")
		rg.Dir = w.Dir()
		var err error
		if out, err = rg.Output(); err != nil {
			b.Fatal(err)
		}
		between := time.Now()
		if matches, _, err = w.Search(b.Context(), Query{Pattern: pattern}); err != nil {
			b.Fatal(err)
		}
		our, their := time.Since(between), between.Sub(began)
		ours, theirs, ratios = ours+our, theirs+their, append(ratios, float64(our)/float64(their))
	}
	checkSameLines(b, w, matches, out)
	slices.Sort(ratios)
	b.ReportMetric(ratios[len(ratios)/2], "x-ripgrep")
	b.ReportMetric(float64(ours)/float64(b.N), "ns/op")
	b.ReportMetric(float64(theirs)/float64(b.N), "rg-ns/op")
	b.ReportMetric(float64(len(matches)), "lines")
}

// checkSameLines leaves out the secret files, which only rg searches.
func checkSameLines(b *testing.B, w *Workspace, matches []Match, out []byte) {
	places := map[string]string{}
	for line := range bytes.Lines(out) {
		name, rest, _ := strings.Cut(strings.TrimPrefix(string(line), "./"), "\x00")
		number, text, _ := strings.Cut(rest, ":")
		if _, err := w.Read(name); !errors.Is(err, ErrRefused) {
			places[name+":"+number] = text
		}
	}
	for _, m := range matches {
		place := fmt.Sprintf("%s:%d", m.Path, m.Line)
		if text, ok := places[place]; !ok || !strings.Contains(text, strings.Trim(m.Text, "…")) {
			b.Errorf("%s: we found %q, and rg %q", place, m.Text, text)
		}
		delete(places, place)
	}
	for place := range places {
		b.Errorf("only rg found %s", place)
	}
}

func copyStdlib(b *testing.B, copies int) string {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Skip("go is not installed")
	}
	dir := b.TempDir()
	for i := range copies {
		src := os.DirFS(filepath.Join(strings.TrimSpace(string(goroot)), "src"))
		if err := os.CopyFS(filepath.Join(dir, fmt.Sprint("copy", i)), src); err != nil {
			b.Fatal(err)
		}
	}
	return dir
}
