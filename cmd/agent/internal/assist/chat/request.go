package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/console"
	"countersign/cmd/agent/internal/locate"
	"countersign/internal/audit"
)

// A Form is the way in which a model is asked to give its fix. It is understood
// in either.
type Form string

// The forms.
const (
	Code  Form = "code"  // the whole corrected function, in a code block
	Tools Form = "tools" // a call of propose_patch
)

const (
	evidenceBytes = 9000
	fixTokens     = 1024 // of a reply, unless the code shown needs more
)

// newAttempt writes the first request of an attempt, and shows what is in it.
func (c *Chat) newAttempt(task Task) (*attempt, error) {
	if task.Attempt > 0 {
		c.Console.Step("model", "starting afresh")
	}
	brief, shown := c.page(task)
	if task.Helped {
		brief = "Your last change helped, and is kept in the code below. This still fails.\n" + brief
	}
	a := &attempt{Chat: c, base: task.Base, shown: shown, formCounts: task.FormCounts}
	// Greedy at first. Later attempts need other words than the last.
	a.options = model.Request{MaxTokens: fixTokens, Temperature: 0.4 * float64(task.Attempt), Think: task.Attempt > 0}
	a.chooseForm(task, shown)
	for _, e := range shown {
		a.options.MaxTokens = max(a.options.MaxTokens, fixTokens/2+16*(e.EndLine-e.Line))
	}
	ShowPlaces(c.Console, shown)
	a.add(model.System, strings.TrimSpace(fixPrompt))
	a.add(model.User, c.news+c.notes(maxFixNotes)+strings.TrimSpace(brief)+"\n\n"+a.request)
	return a, c.logShown(brief, shown)
}

// page returns the evidence for an attempt: the next suspects, or the first ones
// again when there are no more. The user's hint ends it.
func (c *Chat) page(task Task) (brief string, shown []locate.Excerpt) {
	// No more bytes than the context has tokens leaves two thirds of it free.
	budget := min(evidenceBytes, c.Info.Context)
	if brief, shown = task.Evidence.Brief(budget, task.Page); len(shown) == 0 && task.Page > 0 {
		brief, shown = task.Evidence.Brief(budget, 0)
	}
	if task.Hint != "" {
		brief += "\nThe user says: " + task.Hint + "\n"
	}
	return brief, shown
}

// logShown notes in the audit log which files a text for the model quotes.
func (c *Chat) logShown(text string, shown []locate.Excerpt) error {
	var paths []string
	for _, e := range shown {
		paths = append(paths, e.Path)
	}
	return c.Tools.Audit.Write(audit.Entry{Event: "shown", Bytes: len(text), Detail: strings.Join(slices.Compact(paths), ", ")})
}

// chooseForm sets how the model is asked to answer, and its tools.
func (a *attempt) chooseForm(task Task, shown []locate.Excerpt) {
	// With no code to rewrite, the model must find it first.
	if a.Info.Tools && (a.Form == Tools || len(shown) == 0) {
		a.options.Tools = a.Tools.Specs("read_file", "search_files", "propose_patch")
		a.request = strings.TrimSpace(askTools)
		return
	}
	// Their schemas cost as much as a function, so they wait for a miss.
	if a.Info.Tools && task.Attempt > 0 {
		a.options.Tools = a.Tools.Specs("read_file", "search_files")
	}
	a.request = strings.Replace(strings.TrimSpace(askCode), "WHERE", where(task.Evidence, shown), 1)
	if slices.ContainsFunc(shown, func(e locate.Excerpt) bool { return e.Cut }) {
		a.request += " " + strings.TrimSpace(askCut)
	}
}

// where says where to look. Unless it is pointed at the code, a small model
// rewrites the test; pointed at a function, it looks at no other.
func where(evidence *locate.Evidence, shown []locate.Excerpt) string {
	if len(shown) == 0 {
		return "in the code"
	}
	if leader := evidence.Suspects()[0]; evidence.Leads() && shown[0].Path == leader.Path && shown[0].Line == leader.Line {
		return "most likely in " + cmp.Or(leader.Name, leader.Path)
	}
	return "in the code after the test"
}

// ShowPlaces prints the step that lists the suspects.
func ShowPlaces(to *console.Console, shown []locate.Excerpt) {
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
