package locate

import (
	"cmp"
	"slices"

	"countersign/cmd/agent/internal/run/testrun"
)

// callsOf returns a few calls of a function, from the last step that has any. The one
// that goes wrong is likeliest to be first.
func (f failure) callsOf(sec *section) []testrun.Call {
	for _, step := range slices.Backward(f.steps) {
		calls := sec.callsIn(step)
		if calls == nil {
			continue
		}
		suspicions := sec.suspicionsOf(calls, f.message)
		order := make([]int, len(calls))
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(suspicions[b], suspicions[a]) })
		var chosen []testrun.Call
		for _, i := range order[:min(len(order), maxShownCalls)] {
			chosen = append(chosen, calls[i])
		}
		return chosen
	}
	return nil
}

func (sec *section) callsIn(step testrun.Step) (calls []testrun.Call) {
	for _, call := range step.Calls {
		if sec.holds(call.Place) && slices.Contains(sec.defines, call.Name) {
			calls = append(calls, call)
		}
	}
	return calls
}

// suspicionsOf weighs each call. One whose end the message quotes leads. Otherwise the
// calls that ran a suspect line share its score, so one that goes its own way stands out.
func (sec *section) suspicionsOf(calls []testrun.Call, message string) []float64 {
	runners := map[int]float64{}
	for _, call := range calls {
		for _, n := range call.Lines {
			runners[n]++
		}
	}
	suspicions := make([]float64, len(calls))
	for i, call := range calls {
		suspicions[i] = truth(endsAsQuoted(call, message)) * (sec.score + 1)
		for _, n := range call.Lines {
			if sec.file.has(n) {
				suspicions[i] += sec.file.lines[n].score / runners[n]
			}
		}
	}
	return suspicions
}

// passedCallLike returns the call that an earlier check of the test made, and whose
// arguments are most like those of the first suspect call.
func (f failure) passedCallLike(sec *section, suspect []testrun.Call) (best testrun.Call, found bool) {
	if len(suspect) == 0 {
		return best, false
	}
	most := -1
	for _, step := range groupSteps(f.steps, f.test, f.line).checked {
		for _, call := range sec.callsIn(step) {
			same := 0
			for _, argument := range call.Arguments {
				if slices.Contains(suspect[0].Arguments, argument) {
					same++
				}
			}
			if same >= most && same < len(call.Arguments) {
				best = call
				most = same
			}
		}
	}
	return best, most >= 0
}
