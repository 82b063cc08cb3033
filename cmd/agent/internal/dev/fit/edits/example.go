package edits

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/draft/mutate"
	"countersign/cmd/agent/internal/run/testrun"
)

// A fault is Text in place of some bytes of a file.
type fault struct {
	Package, Kind, File, Text string
	Start, End                int

	right string // the file's text without the fault
}

func (f fault) String() string {
	from := strings.LastIndexByte(f.right[:f.Start], '\n') + 1
	rest, _, _ := strings.Cut(f.right[f.End:], "\n")
	return fmt.Sprintf("%s %s: %q", f.Package, f.Kind, strings.TrimSpace(f.right[from:f.Start]+"«"+f.Text+"→"+f.right[f.Start:f.End]+"»"+rest))
}

// parse returns the faulty file, and the change that mends it.
func (f fault) parse() (*syntax.File, change) {
	file := lang.Parse(f.File, f.right[:f.Start]+f.Text+f.right[f.End:])
	fix := mutate.Edit{Range: syntax.Range{Start: f.Start, End: f.Start + len(f.Text)}, Text: f.right[f.Start:f.End]}
	return file, changeOf(fix, file.Text)
}

func readFaults(file string) (faults []fault, err error) {
	data, err := os.ReadFile(file)
	for line := range bytes.Lines(data) {
		var f fault
		if err := json.Unmarshal(line, &f); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		right, err := os.ReadFile(f.File)
		if err != nil {
			return nil, err
		}
		ordered := 0 <= f.Start && f.Start <= f.End
		inFile := ordered && f.End <= len(right)
		if !inFile || lang.Of(f.File) == nil {
			return nil, fmt.Errorf("%s has no code from byte %d to %d", f.File, f.Start, f.End)
		}
		f.right = string(right)
		faults = append(faults, f)
	}
	return faults, err
}

// An example is the edits of a faulty line and of one nearby.
type example struct {
	from  string
	real  bool
	edits []*edit
}

// An edit's prior is taken to be a product of powers of the named ones.
type edit struct {
	logPrior float64
	powers   []power
	right    bool
}

type power struct {
	name     string
	exponent float64
}

// observeAll gives nil for a fault that no edit mends.
func observeAll(faults []fault, estimates map[string]float64) []*example {
	examples := make([]*example, len(faults))
	var running sync.WaitGroup
	for core := range runtime.NumCPU() {
		running.Go(func() {
			for i := core; i < len(faults); i += runtime.NumCPU() {
				examples[i] = observe(faults[i], estimates)
			}
		})
	}
	running.Wait()
	return examples
}

// A change is the same for two edits that give the same text.
type change struct {
	at   syntax.Range
	text string
}

func changeOf(e mutate.Edit, text string) change {
	at, fresh := e.Minimal(text)
	return change{at, fresh}
}

// observe nudges each prior in turn, to see which edits it weighs.
func observe(f fault, estimates map[string]float64) *example {
	const nudge = 1e-4
	file, fix := f.parse()
	nudged := ""
	used := map[string]bool{}
	generator := mutate.NewGenerator(&testrun.Report{}, func(name string) float64 {
		used[name] = true
		if name == nudged {
			return estimates[name] * math.Exp(nudge)
		}
		return estimates[name]
	})
	logPriors := func(line int) map[change]float64 {
		priors := map[change]float64{}
		for _, e := range generator.Edits(file, line) {
			c := changeOf(e, file.Text)
			if known, ok := priors[c]; !ok || math.Log(e.Prior) > known {
				priors[c] = math.Log(e.Prior)
			}
		}
		return priors
	}
	faulty := 1 + strings.Count(file.Text[:f.Start], "\n")
	if _, found := logPriors(faulty)[fix]; !found {
		faulty-- // a statement may go after the line above
	}
	if _, found := logPriors(faulty)[fix]; !found {
		return nil
	}
	e := &example{from: f.Package, real: f.Kind == "real"}
	for _, line := range []int{faulty, faulty + 3} {
		nudged = ""
		clear(used)
		edits := map[change]*edit{}
		for c, logPrior := range logPriors(line) {
			edits[c] = &edit{logPrior: logPrior, right: c == fix}
			e.edits = append(e.edits, edits[c])
		}
		for _, nudged = range slices.Sorted(maps.Keys(used)) {
			for c, logPrior := range logPriors(line) {
				if known := edits[c]; known != nil && math.Abs(logPrior-known.logPrior) > nudge/50 {
					known.powers = append(known.powers, power{nudged, (logPrior - known.logPrior) / nudge})
				}
			}
		}
	}
	return e
}
