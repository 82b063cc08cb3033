package mutate

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/run/testrun"
)

// symptoms are what the failure's own words say about the kind of fault.
type symptoms struct {
	blamed   map[string]bool // the words of complaints about a name
	numbers  []string        // the first few that the failures show
	offByOne bool            // two of them differ by one
	fraction bool            // one of them is no integer
	sign     bool            // two of them differ by their sign
	bounds   bool            // an index is out of range
	null     bool            // a value is missing
	empty    bool            // a collection is empty, or a divisor is zero
	arity    bool            // a call has the wrong arguments
	endless  bool            // it hangs, or recurses for ever
	unbuilt  bool            // the code does not compile
}

func readSymptoms(report *testrun.Report, phrases spec.Messages) *symptoms {
	const mostFailures = 8
	s := &symptoms{blamed: map[string]bool{}, unbuilt: report.Status == testrun.BuildError}
	var all strings.Builder
	failures := report.Failures()
	for _, t := range failures[:min(len(failures), mostFailures)] {
		all.WriteString(t.Message + "\n")
		gist, _, _ := strings.Cut(t.Message, "\n")
		if !s.readNumbers(gist) {
			s.readNumbers(t.Message)
		}
	}
	if len(failures) == 0 {
		all.WriteString(report.Output)
	}
	for line := range strings.Lines(all.String()) {
		if phrases.BadName.In(line) {
			for _, word := range words(line) {
				s.blamed[word] = true
			}
		}
	}
	said := all.String()
	s.bounds = phrases.Bounds.In(said)
	s.null = phrases.Null.In(said)
	speaksOfEmpty := phrases.Empty.In(said) || spec.Phrases{"by zero", "empty", "Empty", "NaN"}.In(said)
	s.empty = s.bounds || speaksOfEmpty
	s.arity = phrases.Arity.In(said) || strings.Contains(said, "argument")
	s.endless = report.Status == testrun.TimedOut || phrases.Recursion.In(said)
	return s
}

// readNumbers notes the numbers of a short message, and reports whether it did.
func (s *symptoms) readNumbers(message string) bool {
	const mostInMessage, mostKept = 6, 6
	fields := strings.FieldsFunc(message, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("()[]{}<>,;=`", r) })
	var values []float64
	var texts []string
	for _, field := range fields {
		v, err := strconv.ParseFloat(field, 64)
		isFinite := !math.IsInf(v, 0) && !math.IsNaN(v)
		if err == nil && isFinite {
			values = append(values, v)
			texts = append(texts, field)
		}
	}
	if len(values) == 0 || len(values) > mostInMessage {
		return false
	}
	for i, v := range values {
		s.fraction = s.fraction || v != math.Trunc(v)
		if !slices.Contains(s.numbers, texts[i]) && len(s.numbers) < mostKept {
			s.numbers = append(s.numbers, texts[i])
		}
	}
	if n := len(values); n >= 2 {
		got, want := values[n-2], values[n-1]
		s.offByOne = s.offByOne || math.Abs(got-want) == 1
		areOpposite := got == -want && got != 0
		s.sign = s.sign || areOpposite
	}
	return true
}
