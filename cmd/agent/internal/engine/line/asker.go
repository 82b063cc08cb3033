// Package line has a model write suspect lines afresh, one at a time.
//
// The model is given the failure, and the code down to just above a line. It never
// sees the faulty line, so it cannot copy it, as a small model does when asked for
// a whole function. The prompts differ only at their end, so the server's cache
// holds and a line costs little more than its own tokens.
//
// Most of what comes back is wrong. So the tests choose among the edits.
package line

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

const (
	maxDepartures = 3 // how often a model may differ from one line, and be asked again
	maxSilence    = 3 // how many empty answers a server may start with
)

// ErrCannot is wrapped when the server does not continue a text.
var ErrCannot = errors.New("the model cannot be asked line by line")

// A Model finishes a line.
type Model interface {
	Continue(context.Context, model.Opening) (model.Line, error)
}

// An Edit is a file with one place written afresh.
type Edit struct {
	Path    string
	Line    int
	Before  string // the whole old clean text
	Text    string // the whole new clean text
	Summary string // such as "it becomes `return a / b`"

	// doubtful is set if the model gave it little support. Such an edit often passes
	// by chance, so it is tried after all others.
	doubtful bool
}

// An Asker turns a model's lines into edits. It offers no edit twice.
type Asker struct {
	Model   Model
	Failure string // the description of what the code must do
	// Try is given each edit. An error of its own ends the asking.
	Try func(Edit) error

	Samples int // how many lines have been asked for
	// The prompts overlap, so PromptTokens counts only what each adds to the last.
	PromptTokens, ReplyTokens int

	answered bool
	last     string          // the latest prompt
	offered  map[string]bool // by path and text
	held     []Edit          // the doubtful edits
	lines    []*line         // of the stretch at hand
	check    spec.Check      // tells whether an edit of its file may compile; may be nil
}

// Ask goes through the stretch. For each line it asks for so many versions, drawn at
// random, or with 0 for the likeliest.
func (a *Asker) Ask(ctx context.Context, s Stretch, versions int) error {
	a.lines = s.lines(a.Failure)
	a.check = nil
	if newCheck := lang.Of(s.File.Path).NewCheck; newCheck != nil {
		a.check = newCheck([]*syntax.File{s.File})
	}
	for _, l := range a.lines {
		if versions == 0 {
			if err := a.follow(ctx, l); err != nil {
				return err
			}
		}
		for range versions {
			if err := a.draw(ctx, l); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *Asker) draw(ctx context.Context, l *line) error {
	written, err := a.ask(ctx, model.Opening{Text: l.above + l.lead(), Temperature: 0.9, Seed: a.Samples + 1})
	if err != nil {
		return err
	}
	return a.offerAll(ctx, l, written.Text)
}

// follow has the model write a line. Where it departs from the file's, its version
// is tried, and it is put back on the file's line just past that point. Most of a
// faulty line is right, so the fault is often at a later departure.
func (a *Asker) follow(ctx context.Context, l *line) error {
	start := l.lead()
	given := 0 // how many tokens of the file's line the prompt ends with
	for round := 0; round <= maxDepartures; round++ {
		rest, err := a.ask(ctx, model.Opening{Text: l.above + start})
		switch {
		case err != nil:
		case round == 0:
			err = a.offerAll(ctx, l, rest.Text)
		case rest.Text != "":
			err = a.offer(l, l.replacements(start+rest.Text)...)
		}
		if err == nil {
			err = a.offer(l, l.swaps(start, rest)...)
		}
		given = max(l.agreement(start+rest.Text), given) + 1
		if err != nil || given >= len(l.tokens) {
			return err
		}
		start = l.indent + l.upTo(given)
	}
	return nil
}

// offerAll offers a line that was written from its start: in place of the file's
// line, and before it.
func (a *Asker) offerAll(ctx context.Context, l *line, written string) error {
	// The model may have skipped ahead, and written its version of another line.
	alike := slices.MaxFunc(a.lines, func(x, y *line) int { return x.agreement(written) - y.agreement(written) })
	if alike.agreement(written) > l.agreement(written) {
		if err := a.offer(alike, alike.replacements(written)...); err != nil {
			return err
		}
	}
	if err := a.offer(l, l.replacements(written)...); err != nil || !l.isNew(written) {
		return err
	}
	statement := l.lead() + written
	if l.opensBlock(written) {
		var err error
		if statement, err = a.finishBlock(ctx, l, statement); statement == "" {
			return err
		}
	}
	return a.offer(l, l.insertion(statement)...)
}

// finishBlock has the model write one statement below a line that opens a block.
// It returns "" if that is not the whole of it.
func (a *Asker) finishBlock(ctx context.Context, l *line, opener string) (string, error) {
	block := opener + "\n" + allButLast(l.indent+l.step())
	body, err := a.ask(ctx, model.Opening{Text: l.above + block})
	switch {
	case err != nil:
		return "", err
	case !l.isNew(body.Text), l.opensBlock(body.Text):
		return "", nil
	case l.file.Grammar.Indented:
		return block + body.Text, nil
	}
	return block + body.Text + "\n" + l.indent + "}", nil
}

func (a *Asker) offer(l *line, edits ...Edit) error {
	for _, edit := range edits {
		switch {
		case a.check != nil && !a.check(l.file, l.number, edit.Text):
		case edit.doubtful:
			a.held = append(a.held, edit)
		default:
			if err := a.tryOnce(edit); err != nil {
				return err
			}
		}
	}
	return nil
}

// Finish offers the edits that have been held back as doubtful.
func (a *Asker) Finish(ctx context.Context) (err error) {
	for len(a.held) > 0 && err == nil {
		err = cmp.Or(a.tryOnce(a.held[0]), ctx.Err())
		a.held = a.held[1:]
	}
	return err
}

func (a *Asker) tryOnce(edit Edit) error {
	key := edit.Path + "\x00" + edit.Text
	if a.offered[key] {
		return nil
	}
	if a.offered == nil {
		a.offered = map[string]bool{}
	}
	a.offered[key] = true
	return a.Try(edit)
}

// ask returns the rest of the opening's line. It is empty if the reply was cut off before the line's end.
func (a *Asker) ask(ctx context.Context, opening model.Opening) (model.Line, error) {
	reply, err := a.Model.Continue(ctx, opening)
	if err == nil && reply.Text != "" {
		a.answered = true
	}
	neverWorked := !a.answered && ctx.Err() == nil
	switch {
	case err != nil && neverWorked:
		return model.Line{}, fmt.Errorf("%w: %w", ErrCannot, err)
	case err != nil:
		return model.Line{}, err
	case !a.answered && a.Samples+1 >= maxSilence:
		return model.Line{}, ErrCannot
	}
	a.count(opening.Text, reply)
	if reply.Truncated {
		return model.Line{}, nil
	}
	written, _, _ := strings.Cut(reply.Text, "\n") // a server may ignore the stop
	reply.Text = strings.TrimRight(written, " \t\r")
	return reply, nil
}

// Answered reports whether the model has written anything.
func (a *Asker) Answered() bool { return a.answered }

func (a *Asker) count(prompt string, reply model.Line) {
	shared := 0
	for shared < min(len(prompt), len(a.last)) && prompt[shared] == a.last[shared] {
		shared++
	}
	a.Samples++
	a.PromptTokens += reply.PromptTokens * (len(prompt) - shared) / len(prompt)
	a.ReplyTokens += reply.ReplyTokens
	a.last = prompt
}
