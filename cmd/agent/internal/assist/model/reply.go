package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"time"
)

const (
	bytesPerToken = 4
	// An older Ollama breaks off after 30 repeats of one token, and gives no reason.
	manyRepeats = 25
)

var errEndless = errors.New("the reply does not end")

// ErrEnough is how a Request.Watch says that the rest of a reply is not needed.
var ErrEnough = errors.New("the reply has all that is needed")

// A replyBuilder gathers a streamed reply. Each piece costs time in proportion
// to its own length only.
type replyBuilder struct {
	Reply
	req     Request
	text    textStream
	calls   []Call // their arguments may be unfinished
	done    bool
	watched int // the bytes of the text that the request's Watch has had

	alive            func() // tells the stall timer that the reply has grown
	thought, written tally
	lastPiece        string
	repeats          int // of lastPiece

	sent, firstPiece, latestPiece time.Time
	cachedTokens                  int // of the prompt
}

// A tally counts pieces of a stream.
type tally struct{ pieces, bytes int }

// tokens is an estimate: most servers send a token a piece, and some several.
func (t tally) tokens() int { return max(t.pieces, t.bytes/(bytesPerToken+1)) }

// newReply starts a reply to a request that is about to be sent.
func (s *server) newReply(req Request, alive func()) *replyBuilder {
	b := &replyBuilder{req: req, alive: alive, sent: time.Now()}
	b.text.show = req.OnText
	b.text.opened = s.opensThinking
	return b
}

// addThinking takes thinking that the server has set apart from the text.
func (b *replyBuilder) addThinking(piece string) {
	if piece != "" {
		b.text.opened = false
		b.Thought = b.Thought || strings.TrimSpace(piece) != ""
		b.count(&b.thought, piece)
	}
}

func (b *replyBuilder) addText(piece string) {
	if piece == "" {
		return
	}
	b.text.add(piece)
	if b.text.thinking() {
		b.count(&b.thought, piece)
	} else {
		b.count(&b.written, piece)
	}
}

// addToCall adds a fragment to call i, which is a new one if there is none yet.
func (b *replyBuilder) addToCall(i int, id, name, arguments string) {
	if i == len(b.calls) {
		b.calls = append(b.calls, Call{ID: id})
		b.written.bytes += len(id) + 1
	}
	call := &b.calls[i]
	if call.Name != "" {
		name = "" // some servers repeat it in every fragment
	}
	call.Name += name
	call.Arguments = append(call.Arguments, arguments...)
	if piece := name + arguments; piece != "" {
		b.count(&b.written, piece)
	}
}

func (b *replyBuilder) count(t *tally, piece string) {
	t.pieces++
	t.bytes += len(piece)
	b.latestPiece = time.Now()
	if !b.started() {
		b.firstPiece = b.latestPiece
	}
	piece = strings.TrimSpace(piece)
	if piece != b.lastPiece {
		b.lastPiece = piece
		b.repeats = 0
	}
	b.repeats++
	if piece != "" {
		b.alive()
	}
	if b.req.OnProgress != nil {
		b.req.OnProgress(b.thought.tokens(), b.written.tokens())
	}
}

func (b *replyBuilder) started() bool { return !b.firstPiece.IsZero() }

// check stops a server that ignores the token limit, and a reply that its watcher has had enough of.
func (b *replyBuilder) check() error {
	const mostWatched = 32 << 10 // each look takes in the whole answer
	const longLine = 500
	if b.thought.bytes+b.written.bytes > maxReply {
		return errEndless
	}
	all := b.text.all.String()
	if b.req.Watch == nil || len(all) > mostWatched {
		return nil
	}
	lineEnd := strings.LastIndexByte(all, '\n') + 1
	if len(all)-lineEnd > longLine { // a model may go in circles without ever ending its line
		lineEnd = max(lineEnd, strings.LastIndex(all, ". ")+1)
	}
	hasNewLine := lineEnd > b.watched
	b.watched = lineEnd
	isAnswering := b.text.phase == inAnswer && !b.done
	if !hasNewLine || !isAnswering {
		return nil
	}
	err := b.req.Watch(all[min(b.text.start, lineEnd):lineEnd])
	if err != nil { // the server counts only at the end
		b.PromptTokens = b.req.Bytes() / bytesPerToken
		b.ReplyTokens = b.thought.tokens() + b.written.tokens()
	}
	if errors.Is(err, ErrEnough) {
		b.text.all.Reset()
		b.text.all.WriteString(all[:lineEnd])
		b.text.next = min(b.text.next, lineEnd)
		b.done = true
	}
	return err
}

// checkEnd finds a stream that broke off, which neither protocol reports.
func (b *replyBuilder) checkEnd() error {
	switch {
	case b.done:
		return nil
	case b.repeats >= manyRepeats:
		return ErrRepeating
	}
	return ErrCutShort
}

// finish returns the reply as far as it came, and learns from it whether the
// model's template opens the thinking.
func (s *server) finish(b *replyBuilder) Reply {
	whole := b.done && !b.Truncated
	thinking, answer, untagged := b.text.split(whole)
	if untagged && !b.Thought {
		s.opensThinking = true
	}

	reply := b.Reply
	reply.Text = answer
	reply.Thought = b.Thought || thinking != ""
	thoughtBytes := max(b.thought.bytes, len(thinking))
	mostlyThought := reply.Thought && thoughtBytes >= 3*len(answer)
	reply.OutOfRoom = reply.Truncated && mostlyThought
	reply.Speed = b.speed()
	if whole {
		for _, call := range b.calls {
			call.Arguments = arguments(call.Arguments)
			reply.Calls = append(reply.Calls, call)
		}
		if reply.Calls == nil {
			reply.Text, reply.Calls = recoverCalls(answer, b.req.toolNames())
		}
		reply.Calls = distinct(reply.Calls)
	}
	if reply.Calls == nil {
		b.text.showRest()
	}
	return reply
}

// speed returns the server's own figures, or else times the stream.
func (b *replyBuilder) speed() Speed {
	if !b.started() {
		return b.Speed
	}
	read := cmp.Or(b.PromptTokens, b.req.Bytes()/bytesPerToken) - b.cachedTokens
	timed := Speed{Reading: perSecond(read, b.firstPiece.Sub(b.sent))}
	// The first piece only starts the clock.
	if pieces := b.thought.pieces + b.written.pieces; pieces > 1 {
		written := cmp.Or(b.ReplyTokens, b.thought.tokens()+b.written.tokens())
		timed.Writing = perSecond(written-written/pieces, b.latestPiece.Sub(b.firstPiece))
	}
	return Speed{Reading: cmp.Or(b.Speed.Reading, timed.Reading), Writing: cmp.Or(b.Speed.Writing, timed.Writing)}
}

func perSecond(tokens int, took time.Duration) float64 {
	if tokens <= 0 || took <= 0 {
		return 0
	}
	return float64(tokens) / took.Seconds()
}

// distinct drops the repeats of a call. An edit that is made twice would fail
// the second time, and that would lose the first one too.
func distinct(calls []Call) []Call {
	var kept []Call
	seen := map[string]bool{}
	for _, call := range calls {
		var value any
		_ = json.Unmarshal(call.Arguments, &value) // arguments has made them valid JSON
		sorted, _ := json.Marshal(value)
		if key := call.Name + string(sorted); !seen[key] {
			seen[key] = true
			kept = append(kept, call)
		}
	}
	return kept
}

// arguments returns raw as valid JSON, unwrapping an object that was sent as
// one string. What is not JSON becomes a string, for the tool to refuse.
func arguments(raw []byte) json.RawMessage {
	text := strings.TrimSpace(string(raw))
	var inner string
	if json.Unmarshal(raw, &inner) == nil {
		text = strings.TrimSpace(inner)
	}
	if text == "" {
		return json.RawMessage("{}")
	}
	if value, n := leadingJSON(text); value != nil && n == len(text) {
		return value
	}
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}
