package chat

import (
	"context"
	_ "embed" // the prompts
	"regexp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/locate/failure"
	"countersign/cmd/agent/internal/progress"
	"countersign/cmd/agent/internal/run/testrun"
	"countersign/cmd/agent/internal/trial"
)

// ranTests starts the part of a message that holds a run of the tests.
const ranTests = "The tests have just been run."

const explainTokens = 200

func says(message, pattern string) bool {
	return regexp.MustCompile(`(?i)` + pattern).MatchString(message)
}

// IsAboutFailure guesses whether a message asks what is wrong with the code. Where
// it misses, the model can still run the tests itself.
func IsAboutFailure(message string) bool {
	if says(message, `\b(fail\w*|broken?|bugs?|buggy|wrong|crash\w*)\b`) {
		return true
	}
	return says(message, `test|\bsuite\b`) && says(message, `\b(why|red|pass\w*|errors?|problems?|break\w*|cause)\b`)
}

// AsksOnlyForFix reports whether a message says no more than "fix it".
func AsksOnlyForFix(message string) bool {
	const polite = `((ok|okay|yes|good|great|thanks|now|so|then|please|just|go ahead and|can you|could you)\W+)*`
	return says(message, `^`+polite+`(fix|mend|repair|patch|correct)( (it|this|that|them|the( failing)? (bug|tests?|code|line|problem)))?(\W+(please|then|now|for me))*\W*$`)
}

// HasEvidence reports whether the conversation holds a run of the tests that came
// with a question.
func (c *Chat) HasEvidence() bool { return c.history.holds(ranTests) }

// hasAllItNeeds reports whether a small model can answer a message from the evidence.
// It is then offered no tools, since it would call them and never answer.
func (c *Chat) hasAllItNeeds(message string) bool {
	if !c.IsSmall() {
		return false
	}
	if strings.HasPrefix(message, ranTests) || strings.Contains(message, attachedMark) {
		return true
	}
	followsUp := IsAboutFailure(message) || AsksOnlyForFix(message)
	return followsUp && c.HasEvidence()
}

func (t *transcript) holds(text string) bool {
	return slices.ContainsFunc(t.messages, func(m model.Message) bool { return m.Role == model.User && strings.Contains(m.Content, text) })
}

// WithEvidence returns a question with what a run of the tests shows. A small model
// cannot gather that with the tools.
func (c *Chat) WithEvidence(ctx context.Context, question string, report *testrun.Report) (string, error) {
	if report.Status == testrun.Passed {
		return question + "\n\n[" + report.Summary() + " in a run just now.]", nil
	}
	evidence, shown, err := c.Tools.Evidence(ctx, trial.All, report, question)
	if err != nil || c.history.holds(evidence) {
		return question, err
	}
	failure.ShowPlaces(c.Progress, shown)
	c.asked = shown
	return ranTests + " " + evidence + "\n" + question + "\n" + strings.TrimSpace(askWhy), c.LogShown(evidence, shown)
}

// LastAnswer returns the words with which the model ended the last turn, or "", and the code
// that came with the latest question.
func (c *Chat) LastAnswer() (text string, shown []locate.Excerpt) {
	last := c.history.messages[len(c.history.messages)-1]
	if last.Role != model.Assistant || last.Calls != nil {
		return "", nil
	}
	return last.Content, c.asked
}

// Explain has the model say what is wrong, in one call.
func (c *Chat) Explain(ctx context.Context, evidence *locate.Evidence, hint string) error {
	brief, shown := c.Page(evidence, 0, hint)
	if err := c.LogShown(brief, shown); err != nil {
		return err
	}
	var t transcript
	t.add(model.User, brief+"\n"+strings.TrimSpace(askExplain))
	c.Progress.Send(progress.Heading{Text: "\nThe model's view, which no test has checked:"})
	answer, err := c.ask(ctx, &t, model.Request{MaxTokens: explainTokens, OnText: c.Progress.Words})
	c.Progress.Answer(answer.Text)
	return err
}

var (
	//go:embed prompts/ask_why.txt
	askWhy string
	//go:embed prompts/ask_function.txt
	askFunction string
	//go:embed prompts/ask_explain.txt
	askExplain string
)
