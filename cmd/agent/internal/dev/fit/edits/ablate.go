package edits

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/syntax"
	"countersign/cmd/agent/internal/dev/fit/cases"
	"countersign/cmd/agent/internal/draft/mutate"
	"countersign/cmd/agent/internal/run/testrun"
)

// familyOf returns the family that a prior belongs to, which is the first word of its name.
// It returns "" for a prior that only weighs the edits of other families.
func familyOf(prior string) string {
	if strings.Contains(prior, " to ") {
		return "operator"
	}
	family, _, _ := strings.Cut(prior, ".")
	if syntax.Words("fit idiom name repeats-test use").Has(family) {
		return ""
	}
	return family
}

// caseFaults returns a fault for each edit in the fixes of a folder of cases.
func caseFaults(folder string) ([]fault, error) {
	all, err := cases.Read(folder)
	if err != nil {
		return nil, err
	}
	var faults []fault
	for _, c := range all {
		for _, e := range c.Fix {
			wrong, at, err := c.Find(e)
			if err != nil {
				return nil, err
			}
			if lang.Of(e.Path) != nil {
				right := wrong[:at] + e.New + wrong[at+len(e.Old):]
				faults = append(faults, fault{Package: c.Name, Kind: c.Kind, File: e.Path, Text: e.Old, Start: at, End: at + len(e.New), right: right})
			}
		}
	}
	return faults, nil
}

// A ranker finds the rank of one fault's fix among the edits of the lines round it.
type ranker struct {
	file      *syntax.File
	fix       change
	line      int
	generator *mutate.Generator
	without   []string        // the families that are taken out
	used      map[string]bool // the families that have been asked for
}

func newRanker(f fault) *ranker {
	r := &ranker{used: map[string]bool{}}
	r.file, r.fix = f.parse()
	r.line = 1 + strings.Count(r.file.Text[:r.fix.at.Start], "\n")
	fitted := mutate.Fitted()
	r.generator = mutate.NewGenerator(&testrun.Report{}, func(name string) float64 {
		family := familyOf(name)
		r.used[family] = true
		if slices.Contains(r.without, family) {
			return 0 // no edit with such a prior is offered
		}
		return fitted(name)
	})
	return r
}

// rank counts from 1. It is 0 if no edit is the fix.
func (r *ranker) rank(without ...string) int {
	r.without = without
	priors := map[change]float64{}
	for line := max(r.line-1, 1); line <= r.line+1; line++ {
		for _, e := range r.generator.Edits(r.file, line) {
			c := changeOf(e, r.file.Text)
			priors[c] = max(priors[c], e.Prior)
		}
	}
	if priors[r.fix] == 0 {
		return 0
	}
	rank := 0
	for _, prior := range priors {
		if prior >= priors[r.fix] {
			rank++
		}
	}
	return rank
}

// An effect is what taking out one family does to the fixes that were among the edits.
type effect struct {
	lost   []fault
	ratios []float64 // of each remaining fix's new rank to its old one
}

// ablate takes out each family of edits in turn, and prints its effect.
func ablate(out io.Writer, faults []fault, priors map[string]float64) {
	effects := map[string]*effect{}
	for name := range priors {
		effects[familyOf(name)] = &effect{}
	}
	delete(effects, "")
	var ranks []float64
	for _, f := range faults {
		r := newRanker(f)
		before := r.rank()
		if before == 0 {
			continue
		}
		ranks = append(ranks, float64(before))
		for family, effect := range effects {
			after := before
			if r.used[family] {
				after = r.rank(family)
			}
			if after == 0 {
				effect.lost = append(effect.lost, f)
			} else {
				effect.ratios = append(effect.ratios, float64(after)/float64(before))
			}
		}
	}
	fmt.Fprintf(out, "An edit mends %d of %d faults, at a typical rank of %.3f.\n\n", len(ranks), len(faults), geometricMean(ranks))
	fmt.Fprint(out, "| without | fixes lost | rank of the others | one that is lost |\n|---|--:|--:|---|\n")
	for _, family := range slices.Sorted(maps.Keys(effects)) {
		effect := effects[family]
		example := ""
		if len(effect.lost) > 0 {
			example = effect.lost[0].Package + " " + effect.lost[0].Kind
		}
		fmt.Fprintf(out, "| %s | %d | %+.1f%% | %s |\n", family, len(effect.lost), 100*(geometricMean(effect.ratios)-1), example)
	}
}
