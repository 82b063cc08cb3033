// Package model talks to a model server: Ollama, or any that speaks the OpenAI
// chat protocol.
//
// Every failure is one of the errors below, so that a caller can say what to do
// about it. A reply is data: the package runs nothing that it asks for.
package model

import (
	"encoding/json"
	"errors"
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
}

// A Call is a model's request to run a tool. Arguments is valid JSON, but not
// always an object.
type Call struct {
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// A Spec describes a tool to a model.
type Spec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"` // a JSON schema
}

// A Request asks for the next message of a conversation.
type Request struct {
	Messages    []Message
	Tools       []Spec
	Think       bool
	Temperature float64
	MaxTokens   int
	OnText      func(string) // receives the reply's text as it arrives, without thinking; may be nil
}

// A Reply is a whole message from the model.
type Reply struct {
	Text  string
	Calls []Call
	// Truncated is set when the reply reached its token limit. It then has no
	// calls, and its text must not be acted on.
	Truncated                 bool
	Thought                   bool // it came with thinking, asked for or not
	PromptTokens, ReplyTokens int
}

// Info is what a server says of a model.
type Info struct {
	Tools, Thinking bool
	AlwaysThinks    bool    // thinking cannot be turned off, so every reply needs room for it
	Parameters      float64 // how many it has, or 0 if the server does not say
	Context         int     // tokens, as requests will set it
	RemoteHost      string  // where a local server forwards requests to, if anywhere
}

// Options name a model and say how to reach it.
type Options struct {
	Host    string
	Model   string
	APIKey  string
	Context int           // tokens to ask for; 0 is the default
	Stall   time.Duration // the longest silence
}

// defaultContext keeps a 4B model's cache to about 2 GB, and holds a dozen reads.
const defaultContext = 16384
