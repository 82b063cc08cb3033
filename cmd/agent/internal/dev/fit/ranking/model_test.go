package ranking

import (
	"slices"
	"testing"
)

// twoSuspects is a fault in a function that has clue 0, beside one that has clue 1.
func twoSuspects() *example {
	return &example{isReal: true, sections: []candidate{
		{lines: []codeLine{{clues: []strength{{1, 1}}}}},
		{faulty: true, lines: []codeLine{{faulty: true, clues: []strength{{0, 1}}}}},
	}}
}

func TestEnoughFaultsOutweighThePriors(t *testing.T) {
	priors := []float64{0, 1, 0.7}
	e := twoSuspects()
	if rank := e.rank(fit([]*example{e}, priors)); rank != 2 {
		t.Errorf("after one fault the rank is %d, want the priors' 2", rank)
	}
	weights := fit(slices.Repeat([]*example{e}, 100), priors)
	if rank := e.rank(weights); rank != 1 {
		t.Errorf("after many the rank is %d with %v, want 1", rank, weights)
	}
	if weights[1] != 0 || weights[2] != priors[2] {
		t.Errorf("weights = %v, want no change of sign, and none to a clue that no fault has", weights)
	}
}

func TestPriorsAreWrittenAsTheyAreRead(t *testing.T) {
	priors, err := parseTable(priorsFile)
	if err != nil {
		t.Fatal(err)
	}
	again, err := parseTable(priors.String())
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(again.clues, priors.clues) || !slices.Equal(again.columns[uncovered], priors.columns[uncovered]) {
		t.Errorf("read back %v, want %v", again, priors)
	}
}

func TestAblationShowsWhichClueDecides(t *testing.T) {
	weights := table{clues: []string{"right", "wrong"}, columns: [2][]float64{{2, 1}, {2, 1}}}
	examples := []*example{twoSuspects()}
	for without, want := range map[string]int{"right": 0, "wrong": 1} {
		if got := scoreOf(examples, weights.without(without)).first; got != want {
			t.Errorf("without %q, %d faults come first, want %d", without, got, want)
		}
	}
}
