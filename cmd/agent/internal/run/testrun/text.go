package testrun

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"countersign/internal/safetext"
)

// Text describes the run for a model in at most limit bytes, with any cut
// marked. Equal failures give equal text.
func (r *Report) Text(limit int) string {
	failed := r.OwnFailures()
	text := r.headline()
	failedOutsideTests := len(failed) == 0 && r.Status != Passed
	if detail := r.failureOutsideTests(); detail != "" {
		text += "\n" + clip(detail, (limit-len(text)-1)/min(len(failed)+1, 2))
	} else if failedOutsideTests && r.Output != "" {
		text += "\n" + clip(r.Output, limit-len(text)-1)
	}
	const roomForMark, leastEach = 40, 300
	for i, t := range failed {
		if gist, rest, _ := strings.Cut(t.Message, "\n"); strings.Contains(text, rest) && r.problem != "" {
			t.Message = gist
		}
		left := limit - len(text) - roomForMark
		if i > 0 && left < min(leastEach, len(t.text(limit))) {
			text += fmt.Sprintf("\n[cut: %d more failures]", len(failed)-i)
			break
		}
		text += "\n" + t.text(max(left/(len(failed)-i), min(left, leastEach)))
	}
	return clip(text, limit)
}

// Printed returns what the tests wrote, in at most limit bytes. Where the runner does not
// keep that apart, it is the whole run's output.
func (r *Report) Printed(limit int) string {
	var text strings.Builder
	for _, t := range slices.Concat(r.Failures(), r.With(Pass)) {
		if t.Printed != "" && text.Len() < limit {
			fmt.Fprintf(&text, "%s:\n%s\n", t.Name, t.Printed)
		}
	}
	return clip(strings.TrimSpace(cmp.Or(text.String(), r.Output)), limit)
}

// FirstError returns the line that best says what went wrong outside any test.
func (r *Report) FirstError() string {
	return firstError(cmp.Or(r.problem, r.failedStepOutput(), r.Output))
}

func (r *Report) failedStepOutput() string {
	for _, step := range r.FailedSteps() {
		return cmp.Or(step.Output, step.Message)
	}
	return ""
}

// errorLine matches a message such as "SyntaxError: ...", "error[E1]: ..." or
// "file.ext:3:1: ...".
var errorLine = Pattern(`(?i)(error|exception)\b[\w\[\] ]{0,30}: \S|^\S+\.\w+:\d+(:\d+)?: (?:[^i]|i[^n]|in\S)`)

func firstError(text string) string {
	const maxLine = 200
	first := ""
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); errorLine().MatchString(line) {
			return safetext.Cut(strings.TrimSpace(strings.TrimPrefix(line, "E ")), maxLine)
		}
		first = cmp.Or(first, line)
	}
	return safetext.Cut(cmp.Or(first, "it says nothing"), maxLine)
}

func (r *Report) headline() string {
	pass, fail, skip := r.Count(Pass), r.Count(Fail), r.Count(Skip)
	counts := fmt.Sprintf("%d of %d tests pass", pass, pass+fail)
	if skip > 0 {
		counts += fmt.Sprintf(", %d skipped", skip)
	}
	switch r.Status {
	case BuildError:
		return "the code does not build or load:"
	case MissingProgram:
		return "the tests cannot start:"
	case NoTests:
		if skip > 0 {
			return fmt.Sprintf("no tests ran: all %d are skipped", skip)
		}
		return "no tests ran"
	case TimedOut:
		return "the run timed out before its tests ended"
	case Incomplete:
		return fmt.Sprintf("the run stopped before its tests ended, with exit code %d", r.ExitCode)
	case Failed:
		if fail == 0 {
			return fmt.Sprintf("the test command failed with exit code %d, and named no failing test", r.ExitCode)
		}
	}
	return counts
}

// text cuts the message, which starts with its gist, to fit between the name and the frames.
func (t Test) text(limit int) string {
	const maxShown, mark = 4, " [cut]"
	name := "FAIL " + t.Name
	message := ""
	frames := ""
	if t.Place.Path != "" {
		name += " (" + t.Place.String() + ")"
	}
	for _, frame := range t.Frames[:min(len(t.Frames), maxShown)] {
		if frame != t.Place {
			frames += "\n  at " + frame.String()
		}
	}
	if t.Message != "" {
		message = "\n  " + strings.ReplaceAll(t.Message, "\n", "\n  ")
	}
	if room := max(limit-len(name)-len(frames), limit/2, len(mark)); len(message) > room {
		message = strings.ToValidUTF8(message[:room-len(mark)], "") + mark
	}
	return clip(name+message+frames, limit)
}
