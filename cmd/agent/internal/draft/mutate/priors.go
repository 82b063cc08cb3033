package mutate

import (
	_ "embed" // the priors
	"math"
	"strconv"
	"strings"
	"sync"
)

// priorsFile has a row for each prior: its name, its estimate, and its value once
// fitted. The program in dev/fit writes the last column.
//
//go:embed priors.tsv
var priorsFile string

// Priors give each name its value. One such as "delete" is how often that edit is
// the fix. One such as "delete.jump" is a factor on that, which applies if its condition holds.
type Priors func(name string) float64

// Fitted returns the priors that a search uses.
func Fitted() Priors {
	values := fittedValues()
	return func(name string) float64 { return values[name] }
}

var fittedValues = sync.OnceValue(func() map[string]float64 {
	values := map[string]float64{}
	for _, row := range strings.Split(strings.TrimSpace(priorsFile), "\n")[1:] {
		fields := strings.Split(row, "\t")
		values[fields[0]], _ = strconv.ParseFloat(fields[2], 64) // a test checks the file
	}
	return values
})

// when returns the factor of that name if the condition holds, and else 1.
func (s *source) when(condition bool, name string) float64 {
	if condition {
		return s.prior(name)
	}
	return 1
}

// unless rules an edit out if the condition holds.
func unless(condition bool) float64 {
	if condition {
		return 0
	}
	return 1
}

// likeness weighs how easily one name is written by mistake for another.
func (s *source) likeness(a, b string) float64 {
	return math.Pow(s.prior("name.twice-as-similar"), math.Log2(nameSimilarity(a, b)))
}
