package locate

import (
	"context"
	_ "embed"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
	"countersign/workspace"
)

// weightsFile has a row for each clue, in their order: its name, and what it adds
// to the logarithm of a line's odds with executed lines and without. The program
// in dev/fit writes it.
//
//go:embed weights.tsv
var weightsFile string

func clueWeights(covered bool) (weights clues) {
	column := 2
	if covered {
		column = 1
	}
	rows := strings.Split(weightsFile, "\n")[1:]
	for k := range weights {
		weights[k], _ = strconv.ParseFloat(strings.Fields(rows[k])[column], 64) // a test checks the file
	}
	return weights
}

// An Observation is a section that may be a suspect, with its clues before they are weighed.
type Observation struct {
	Excerpt
	Lines map[int][]float64 // by line, in the order of the rows of weights.tsv
}

// Observe returns what Gather would weigh, for fitting the weights, and whether
// executed lines are among it.
func Observe(ctx context.Context, ws *workspace.Workspace, report *testrun.Report, opts Options) (all []Observation, covered bool) {
	p := newProject(ws, report, opts)
	covered = p.mark(ctx, opts.Hint)
	for sec := range p.sections {
		o := Observation{sec.excerpt(), map[int][]float64{}}
		for n, l := range sec.own {
			if sec.file.mayBeWrong(n) {
				sum := l.clues
				for k := range sum {
					sum[k] += sec.clues[k]
				}
				o.Lines[n] = sum[:]
			}
		}
		if len(o.Lines) > 0 {
			all = append(all, o)
		}
	}
	return all, covered
}
