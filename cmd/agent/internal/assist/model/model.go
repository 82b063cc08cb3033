// Package model talks to a model server: Ollama, or any that speaks the OpenAI
// chat protocol.
//
// Every failure is one of the errors below, so that a caller can say what to do
// about it. A reply is data: the package runs nothing that it asks for.
package model

import (
	"encoding/json"
	"errors"
	"slices"
	"time"
)

var (
	// ErrNoServer means that nothing answers at the host.
	ErrNoServer = errors.New("no model server answers")
	// ErrNoModel means that the server does not have the model.
	ErrNoModel = errors.New("the server does not have the model")
	// ErrNoTools means that the model cannot call tools.
	ErrNoTools = errors.New("the model cannot call tools")
	// ErrDenied means that the server wants a key, or another one.
	ErrDenied = errors.New("the model server refused the request as unauthorised")
	// ErrStalled means that the server went silent.
	ErrStalled = errors.New("the model server stalled")
	// ErrCutShort means that a stream ended before its reply did.
	ErrCutShort = errors.New("the model server's reply was cut short")
	// ErrTooLong means that the prompt does not fit the model's context.
	ErrTooLong = errors.New("the conversation does not fit the model's context")
	// ErrBadCall means that the server could not read a tool call that the model
	// wrote. The model can be told so and try again.
	ErrBadCall = errors.New("the model wrote a malformed tool call")
	// ErrRepeating means that the server ended a reply that had got into a loop.
	// The model can be told so and try again.
	ErrRepeating = errors.New("the model kept repeating itself")
	// ErrServer is any other failure of the server.
	ErrServer = errors.New("the model server failed")
)

// The roles of a message.
const (
	System    = "system"
	User      = "user"
	Assistant = "assistant"
	Tool      = "tool"
)

// A Message is one entry of a conversation. It is also the saved form.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	Calls   []Call `json:"calls,omitempty"`   // made by the assistant
	CallID  string `json:"call_id,omitempty"` // of the call that a tool's result answers
	Name    string `json:"name,omitempty"`    // of that call's tool
	Echo    Echo   `json:"echo,omitempty"`
}

// An Echo is what a service sent with a message or a call, and may want back
// with it: its thinking, or a signature of that.
type Echo map[string]json.RawMessage

// A Call is a model's request to run a tool. Arguments is valid JSON, but not
// always an object.
type Call struct {
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
	Echo      Echo            `json:"echo,omitempty"`
}

// A Spec describes a tool to a model.
type Spec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"` // a JSON schema
}

// A Request asks for the next message of a conversation.
type Request struct {
	Messages []Message
	Tools    []Spec
	// Unoffered names other tools whose calls count if the model writes them as text.
	Unoffered []string
	Think     bool
	// Temperature 0 asks for the likeliest answer. With Think, it is at least thinkingTemperature.
	Temperature float64
	MaxTokens   int
	OnText      func(string) // receives the reply's text as it arrives, without thinking; may be nil
	// Watch is given the answer so far at the end of each line, and of each sentence of a long line.
	// It may stop it: with ErrEnough to keep what has come, or with ErrRepeating. It may be nil.
	Watch      func(answer string) error
	OnProgress func(thought, written int) // receives about how many tokens have arrived; may be nil
}

func (r Request) temperature() float64 {
	if r.Think {
		return max(r.Temperature, thinkingTemperature)
	}
	return r.Temperature
}

func (r Request) toolNames() []string {
	names := slices.Clone(r.Unoffered)
	for _, spec := range r.Tools {
		names = append(names, spec.Name)
	}
	return names
}

// framing is about the bytes that a chat template puts round one part of a prompt.
const framing = 16

// Bytes returns about the size of the prompt.
func (r Request) Bytes() int {
	n := 0
	for _, spec := range r.Tools {
		n += len(spec.Name) + len(spec.Description) + len(spec.Parameters) + 4*framing
	}
	for _, m := range r.Messages {
		n += m.Bytes()
	}
	return n
}

// Bytes returns about what the message adds to a prompt, without its Echo.
func (m Message) Bytes() int {
	n := len(m.Content) + framing
	for _, call := range m.Calls {
		n += len(call.Name) + len(call.Arguments) + framing
	}
	return n
}

// A Reply is a whole message from the model.
type Reply struct {
	Text  string
	Calls []Call // no two are the same
	Echo  Echo
	// Truncated is set when the reply reached its token limit. It then has no
	// calls, and its text must not be acted on.
	Truncated                 bool
	OutOfRoom                 bool // it is truncated because thinking took nearly all of the limit
	Thought                   bool // it came with thinking, asked for or not
	PromptTokens, ReplyTokens int
	Speed                     Speed
}

// Speed is tokens a second. A figure that could not be measured is 0.
type Speed struct{ Reading, Writing float64 }

// Info is what a server says of a model.
type Info struct {
	Name            string // of the model that requests go to; set even when Describe fails
	Tools, Thinking bool
	AlwaysThinks    bool    // thinking cannot be turned off, so every reply needs room for it
	Parameters      float64 // how many it has, or 0 if the server does not say
	Context         int     // tokens, as requests will set it
	RemoteHost      string  // where a local server forwards requests to, if anywhere
}

// Options name a model and say how to reach it.
type Options struct {
	Host      string
	Model     string
	Fallbacks []string // to use if the server lacks Model, best first
	APIKey    string
	Context   int           // tokens to ask for; 0 is the default
	Stall     time.Duration // the longest that a reply may get no further
}

const (
	// defaultContext keeps a 4B model's cache to about 2 GB, and holds a dozen reads.
	defaultContext = 16384
	// thinkingContext is the default for a model that only thinks.
	thinkingContext = 32768
)
