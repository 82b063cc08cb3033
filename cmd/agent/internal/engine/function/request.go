package function

import (
	"cmp"
	_ "embed" // the prompts
	"slices"
	"strings"

	"countersign/cmd/agent/internal/assist/chat"
	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/engine"
	"countersign/cmd/agent/internal/locate"
	"countersign/cmd/agent/internal/locate/failure"
)

var (
	//go:embed prompts/fix.txt
	fixPrompt string
	//go:embed prompts/fix_with_tests.txt
	fixWithTestsPrompt string
	//go:embed prompts/ask_test.txt
	askTest string
	//go:embed prompts/ask_code.txt
	askCode string
	//go:embed prompts/ask_cut.txt
	askCut string
	//go:embed prompts/ask_tools.txt
	askTools string
)

// begin writes the first request of an attempt, and returns the code that it shows.
func (e *Engine) begin(task *engine.Task, news string) (*chat.Attempt, []locate.Excerpt, error) {
	if task.Attempt > 0 {
		task.Progress.Step("model", "starting afresh")
	}
	// The first page most often has the fault, so it is left only where two do not fit.
	page := 0
	if !e.Chat.CanWiden() {
		page = e.pages[task.Failure]
	}
	brief, shown := e.Chat.Page(task.Evidence, page, task.Hint)
	if task.Helped {
		brief = "Your last change helped, and is kept in the code below. This still fails.\n" + brief
	}
	failure.ShowPlaces(task.Progress, shown)
	if test, isShown := task.FailingTest(); isShown && task.EditTests {
		shown = append(shown, test)
	}
	howToAnswer, offered := e.chooseForm(task, shown, task.Leads())
	request := news + e.Chat.FixNotes() + strings.TrimSpace(brief) + "\n\n" + howToAnswer
	a := e.Chat.Begin(systemPrompt(task.EditTests), request)
	a.Reminder = howToAnswer
	a.Insists = true
	if e.Chat.IsLaptopSized() { // for the tokens of a third reply, it writes a round of single lines
		a.MissesAllowed = 2
	}
	// The first attempt takes the likeliest reply. Later ones are sampled, so that they differ from it.
	a.Options = model.Request{Tools: offered, MaxTokens: replyTokens(shown), Temperature: 0.4 * float64(task.Attempt), Think: task.Attempt > 0}
	return a, shown, e.Chat.LogShown(brief, shown)
}

// widen returns the next page of suspects, to follow an attempt's first miss. The prompt
// grows only at its end, so the server reads nothing twice.
func (e *Engine) widen(task *engine.Task) (text string, shown []locate.Excerpt, err error) {
	if !e.Chat.CanWiden() || task.UpdatesTests {
		return "", nil, nil
	}
	e.pages[task.Failure]++
	code, shown := e.Chat.Further(task.Evidence, e.pages[task.Failure])
	if shown == nil {
		return "", nil, nil
	}
	failure.ShowPlaces(task.Progress, shown)
	return "\nThe fault may also be here:\n" + code + "\n", shown, e.Chat.LogShown(code, shown)
}

func systemPrompt(editTests bool) string {
	if editTests {
		return strings.TrimSpace(fixWithTestsPrompt)
	}
	return strings.TrimSpace(fixPrompt)
}

// replyTokens leaves room to write out the longest function that is shown.
func replyTokens(shown []locate.Excerpt) int {
	const forWords, tokensPerLine = 600, 16
	if len(shown) == 0 { // the model will find the code with tools
		return chat.FixTokens
	}
	lines := 0
	for _, e := range shown {
		lines = max(lines, e.EndLine-e.Line+1)
	}
	return forWords + tokensPerLine*lines
}

// chooseForm returns how the model is asked to answer, and the tools that it is offered.
func (e *Engine) chooseForm(task *engine.Task, shown []locate.Excerpt, namesLeader bool) (howToAnswer string, offered []model.Spec) {
	hasTools := e.Chat.Info.Tools
	// With no code to rewrite, the model must find it first.
	needsTools := e.Form == Tools || len(shown) == 0
	if hasTools && needsTools {
		return strings.TrimSpace(askTools), e.Chat.Tools.BriefSpecs("read_file", "search_files", "propose_patch")
	}
	// The tools' schemas cost as much as a function, so they wait for a miss.
	if hasTools && task.Attempt > 0 {
		offered = e.Chat.Tools.BriefSpecs("read_file", "search_files")
	}
	howToAnswer = strings.Replace(strings.TrimSpace(askCode), "WHERE", where(task.Evidence, shown, namesLeader), 1)
	if task.UpdatesTests {
		howToAnswer = strings.TrimSpace(askTest)
	}
	if slices.ContainsFunc(shown, func(e locate.Excerpt) bool { return e.Cut }) {
		howToAnswer += " " + strings.TrimSpace(askCut)
	}
	return howToAnswer, offered
}

// where says where to look. Unless it is pointed at the code, a small model
// rewrites the test. Pointed at a function, it looks at no other.
func where(evidence *locate.Evidence, shown []locate.Excerpt, namesLeader bool) string {
	if len(evidence.Suspects()) == 0 || len(shown) == 0 {
		return "in the code"
	}
	leader := evidence.Suspects()[0]
	showsLeaderFirst := shown[0].Path == leader.Path && shown[0].Line == leader.Line
	if namesLeader && showsLeaderFirst {
		return "most likely in " + cmp.Or(leader.Name, leader.Path)
	}
	return "in the code after the test"
}
