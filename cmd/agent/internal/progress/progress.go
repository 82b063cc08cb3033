// Package progress is the one stream of events by which the agent tells what it is doing.
//
// Code that does work sends events here, and never prints. The console draws them, for a
// terminal or as JSON.
package progress

import "fmt"

// An Event is one of the types in this file.
type Event interface{ isEvent() }

// A Step is one thing done, such as the kind "read" with the text "a.txt:1-5".
type Step struct{ Kind, Text string }

// A Cause is a step that names why some tests fail, and the kind of that cause.
type Cause struct{ Kind, Text string }

// A Notice is something that the user should know.
type Notice struct{ Text string }

// A Heading stands above a text. Programs do not need it.
type Heading struct{ Text string }

// A Text is a result for the user to read, such as a diagnosis.
type Text struct{ Text string }

// Words are the next piece of a model's answer.
type Words struct{ Text string }

// An Answer ends the Words, and has all of them.
type Answer struct{ Text string }

// Began starts a wait. Waits nest.
type Began struct{ Wait *Wait }

// Advanced says how far a wait has come. Total is 0 if that is not known.
type Advanced struct {
	Wait        *Wait
	Done, Total int64
	Text        string
}

// Ended ends a wait.
type Ended struct{ Wait *Wait }

func (Step) isEvent()     {}
func (Cause) isEvent()    {}
func (Notice) isEvent()   {}
func (Heading) isEvent()  {}
func (Text) isEvent()     {}
func (Words) isEvent()    {}
func (Answer) isEvent()   {}
func (Began) isEvent()    {}
func (Advanced) isEvent() {}
func (Ended) isEvent()    {}

// A Stream takes events, from any goroutine. The nil Stream drops them.
type Stream func(Event)

// Send sends one event.
func (s Stream) Send(event Event) {
	if s != nil {
		s(event)
	}
}

// Step sends a Step.
func (s Stream) Step(kind, text string) { s.Send(Step{kind, text}) }

// Notice sends a Notice.
func (s Stream) Notice(format string, args ...any) { s.Send(Notice{fmt.Sprintf(format, args...)}) }

// Words sends Words.
func (s Stream) Words(text string) { s.Send(Words{text}) }

// Answer sends an Answer.
func (s Stream) Answer(whole string) { s.Send(Answer{whole}) }
