package ranking

import (
	"fmt"
	"io"
	"slices"
)

// A tally counts where some faults were ranked.
type tally struct{ faults, first, topThree, topFive int }

func (t *tally) add(rank int) {
	t.faults++
	for most, count := range map[int]*int{1: &t.first, 3: &t.topThree, 5: &t.topFive} {
		if rank > 0 && rank <= most {
			*count++
		}
	}
}

// rank returns the place of the faulty function from 1, or 0 if it has none.
func (e *example) rank(weights []float64) int {
	return 1 + slices.IndexFunc(order(e.sections, weights), func(i int) bool { return e.sections[i].faulty })
}

// report says how each package is ranked by weights that were fitted without it.
func report(w io.Writer, title string, examples []*example, priors []float64) {
	byPackage := map[string][]float64{}
	var unfitted, fitted [2]tally
	fmt.Fprintf(w, "\n## %s\n\n", title)
	for _, e := range examples {
		if byPackage[e.pkg] == nil {
			others := slices.DeleteFunc(slices.Clone(examples), func(other *example) bool { return other.pkg == e.pkg })
			byPackage[e.pkg] = fit(others, priors)
		}
		rank := e.rank(byPackage[e.pkg])
		kind := 1
		if e.isReal {
			kind = 0
		}
		unfitted[kind].add(e.rank(priors))
		fitted[kind].add(rank)
		missed := rank != 1 && len(e.sections) > 0
		if e.isReal && missed {
			fmt.Fprintf(w, "- %s: rank %d, behind %s\n", e.name, rank, e.sections[order(e.sections, byPackage[e.pkg])[0]].name)
		}
	}
	fmt.Fprint(w, "\n| faults | weights | cases | first | in the first 3 | in the first 5 |\n|---|---|--:|--:|--:|--:|\n")
	for kind, name := range []string{"real", "injected"} {
		for i, t := range []tally{unfitted[kind], fitted[kind]} {
			fmt.Fprintf(w, "| %s | %s | %d | %d | %d | %d |\n", name, []string{"priors", "fitted on the other packages"}[i], t.faults, t.first, t.topThree, t.topFive)
		}
	}
}
