package model

import "strings"

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
	blanks     = " \r\n\t"
)

// thinkTags are the pairs that models put round their thinking.
var thinkTags = [][2]string{{thinkOpen, thinkClose}, {"<thinking>", "</thinking>"}, {"<thought>", "</thought>"}, {"[THINK]", "[/THINK]"}}

// callStarts open a line that may turn out to be a tool call, which a person
// should not have to watch being typed.
var callStarts = []string{"<tool_call>", "<function", "<invoke", "[TOOL_CALLS]", "<|python_tag|>", `{"name"`, `[{"name"`, "```json"}

type phase int

const (
	atStart phase = iota
	inThinking
	afterThinking
	inAnswer
)

// A textStream tells the thinking that a server left in a reply's text from the
// answer, and shows the answer as it arrives.
type textStream struct {
	show   func(string) // may be nil
	opened bool         // the template has opened the thinking, so that only its end will show

	all      strings.Builder
	phase    phase
	closeTag string
	tagged   bool   // the text itself opened the thinking
	thought  string // once it has ended
	start    int    // of this phase's text
	next     int    // the first byte that is not yet searched or shown
	midLine  bool
}

func (t *textStream) thinking() bool { return t.phase == inThinking }

func (t *textStream) add(piece string) {
	t.all.WriteString(piece)
	if t.phase == atStart {
		t.findOpening()
	}
	if t.phase == inThinking {
		t.findClosing()
	}
	if t.phase == afterThinking && t.skipBlanks() != "" {
		t.phase = inAnswer
	}
	if t.phase == inAnswer && t.show != nil {
		t.showUpToCall()
	}
}

func (t *textStream) skipBlanks() (rest string) {
	rest = strings.TrimLeft(t.all.String()[t.start:], blanks)
	t.start = t.all.Len() - len(rest)
	t.next = t.start
	return rest
}

func (t *textStream) findOpening() {
	rest := t.skipBlanks()
	for _, pair := range thinkTags {
		if strings.HasPrefix(rest, pair[0]) {
			t.phase, t.closeTag, t.tagged = inThinking, pair[1], true
			t.start += len(pair[0])
			return
		}
		if strings.HasPrefix(pair[0], rest) {
			return
		}
	}
	if t.opened {
		t.phase, t.closeTag = inThinking, thinkClose
	} else {
		t.phase = inAnswer
	}
}

func (t *textStream) findClosing() {
	all := t.all.String()
	from := max(t.start, t.next-len(t.closeTag)) // the tag may span pieces
	t.next = len(all)
	if i := strings.Index(all[from:], t.closeTag); i >= 0 {
		t.thought = all[t.start : from+i]
		t.phase, t.start = afterThinking, from+i+len(t.closeTag)
	}
}

func (t *textStream) showUpToCall() {
	all, from := t.all.String(), t.next
	for t.next < len(all) && (t.midLine || !mayStartCall(all[t.next:])) {
		line, _, ended := strings.Cut(all[t.next:], "\n")
		t.next = min(t.next+len(line)+1, len(all))
		t.midLine = !ended
	}
	if t.next > from {
		t.show(all[from:t.next])
	}
}

func mayStartCall(text string) bool {
	for _, start := range callStarts {
		if strings.HasPrefix(text, start) || strings.HasPrefix(start, text) {
			return true
		}
	}
	return false
}

// split ends the stream, which is whole unless it was cut. untagged reports
// thinking that was known for such only by its closing tag.
func (t *textStream) split(whole bool) (thinking, answer string, untagged bool) {
	rest := t.all.String()[t.start:]
	if t.phase == inThinking {
		if t.tagged || !whole {
			return strings.TrimSpace(rest), "", false
		}
		t.phase, t.next = inAnswer, t.start // this time the model did not think
	}
	// Within a line of code the tag is quoted, and neither starts nor ends the line.
	before, after, untagged := strings.Cut(rest+"\n", thinkClose+"\n")
	if !untagged {
		before, after, untagged = strings.Cut(rest, "\n"+thinkClose)
	}
	if !untagged {
		return strings.TrimSpace(t.thought), strings.TrimSpace(rest), false
	}
	return strings.TrimSpace(t.thought + before), strings.TrimSpace(after), !t.tagged
}

// showRest shows what was held back, once it is known to be no call.
func (t *textStream) showRest() {
	if rest := t.all.String()[t.next:]; t.show != nil && rest != "" && !t.thinking() {
		t.show(rest)
	}
}
