package model

import "strings"

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
	blanks     = " \r\n\t"
)

// thinkTags are the pairs that models put round their thinking.
var thinkTags = []struct{ open, close string }{{thinkOpen, thinkClose}, {"<thinking>", "</thinking>"}, {"<thought>", "</thought>"}, {"[THINK]", "[/THINK]"}}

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
	for _, tags := range thinkTags {
		if strings.HasPrefix(rest, tags.open) {
			t.phase = inThinking
			t.closeTag = tags.close
			t.tagged = true
			t.start += len(tags.open)
			return
		}
		if strings.HasPrefix(tags.open, rest) {
			return // the next piece may complete the tag
		}
	}
	if t.opened {
		t.phase = inThinking
		t.closeTag = thinkClose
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
		t.phase = afterThinking
		t.start = from + i + len(t.closeTag)
	}
}

func (t *textStream) showUpToCall() {
	all := t.all.String()
	from := t.next
	for t.next < len(all) {
		if !t.midLine && mayStartCall(all[t.next:]) {
			break
		}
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

// split ends the stream, and returns its two parts. whole is false if the stream was
// cut short. untagged reports that the thinking had a closing tag and no opening one.
func (t *textStream) split(whole bool) (thinking, answer string, untagged bool) {
	rest := t.all.String()[t.start:]
	if t.phase == inThinking {
		if t.tagged || !whole {
			return strings.TrimSpace(rest), "", false
		}
		// The template opened the thinking, but this time the model did not think.
		t.phase = inAnswer
		t.next = t.start
	}
	// Only a tag that starts or ends a line counts. One in the middle is quoted in code.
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
	if t.show == nil || t.thinking() {
		return
	}
	if rest := t.all.String()[t.next:]; rest != "" {
		t.show(rest)
	}
}
