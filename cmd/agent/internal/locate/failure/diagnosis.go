package failure

import (
	"fmt"
	"strings"

	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/progress"
)

// A diagnosis shows at most so many suspects, and so many lines of each.
const diagnosedSuspects, diagnosedLines = 3, 3

// Likeliest returns the suspects that a diagnosis shows.
func (f *Failure) Likeliest() []locate.Excerpt {
	suspects := f.Suspects()
	return suspects[:min(len(suspects), diagnosedSuspects)]
}

// ShowPlaces sends the step that lists the code which is shown.
func ShowPlaces(to progress.Stream, shown []locate.Excerpt) {
	const most = 3
	var places []string
	for _, e := range shown[:min(len(shown), most)] {
		places = append(places, fmt.Sprintf("%s:%d-%d", e.Path, e.Line, e.EndLine))
	}
	if len(shown) > most {
		places = append(places, fmt.Sprintf("and %d more", len(shown)-most))
	}
	if places != nil {
		to.Step("read", strings.Join(places, ", "))
	}
}

// Diagnosis tells a person what is known of the failure.
func (f *Failure) Diagnosis() string {
	suspects := f.Likeliest()
	const failureBytes, culpritBytes, valuesBytes = 2000, 2000, 600
	var b strings.Builder
	b.WriteString(strings.TrimSpace(f.Failure(failureBytes)) + "\n\n")
	if culprit := f.Culprit(culpritBytes); culprit != "" {
		b.WriteString(culprit + "\n")
	}
	switch {
	case len(suspects) == 0:
		b.WriteString("The failure leads to no code that may be changed.\n")
	case f.Leads():
		b.WriteString("The suspects, the likeliest first:\n")
	default:
		b.WriteString("The suspects, of which none clearly leads:\n")
	}
	for _, suspect := range suspects {
		fmt.Fprintf(&b, "\n%s\n", strings.TrimSpace(fmt.Sprintf("%s:%d-%d %s", suspect.Path, suspect.Line, suspect.EndLine, suspect.Name)))
		for line := range strings.Lines(f.Values(suspect, valuesBytes) + f.Quote(suspect, diagnosedLines)) {
			b.WriteString("  " + line)
		}
	}
	return strings.TrimSuffix(b.String(), "\n")
}
