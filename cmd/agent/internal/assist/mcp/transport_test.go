package mcp

import (
	"context"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A wire is a transport with no client. It delivers one message at a time, and keeps
// the IDs of the answers that reach it.
type wire struct {
	mcp.Connection
	next     jsonrpc.Message
	answered []any
}

func (w *wire) Connect(context.Context) (mcp.Connection, error) { return w, nil }

func (w *wire) Read(context.Context) (jsonrpc.Message, error) { return w.next, nil }

func (w *wire) Write(_ context.Context, message jsonrpc.Message) error {
	w.answered = append(w.answered, message.(*jsonrpc.Response).ID.Raw())
	return nil
}

func TestOnlyACancelledToolCallGoesUnanswered(t *testing.T) {
	call := func(id string) string { return `{"jsonrpc":"2.0","id":` + id + `,"method":"tools/call"}` }
	answer := func(id string) string { return `{"jsonrpc":"2.0","id":` + id + `,"result":{}}` }
	cancel := func(id string) string {
		return `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`
	}
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	one := int64(1)
	for name, c := range map[string]struct {
		messages []string
		want     []any
	}{
		"a call":                   {[]string{call("1"), answer("1")}, []any{one}},
		"a cancelled call":         {[]string{call("1"), cancel("1"), answer("1")}, nil},
		"an ID that is text":       {[]string{call(`"a"`), cancel(`"a"`), answer(`"a"`)}, nil},
		"one of two calls":         {[]string{call("1"), call("2"), cancel("2"), answer("2"), answer("1")}, []any{one}},
		"a cancel before the call": {[]string{cancel("1"), call("1"), answer("1")}, []any{one}},
		"an ID that is used again": {[]string{call("1"), cancel("1"), answer("1"), ping, answer("1")}, []any{one}},
		"a malformed cancel":       {[]string{call("1"), cancel("[1]"), answer("1")}, []any{one}},
		"another kind of request":  {[]string{ping, cancel("1"), answer("1")}, []any{one}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := answersAfter(t, c.messages); !slices.Equal(got, c.want) {
				t.Errorf("the client got answers to %v, want %v", got, c.want)
			}
		})
	}
}

// answersAfter plays the client's requests and the server's answers in order. It returns
// the IDs of the answers that get through.
func answersAfter(t *testing.T, messages []string) []any {
	t.Helper()
	w := &wire{}
	conn, err := Transport{w}.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range messages {
		message, err := jsonrpc.DecodeMessage([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if _, isAnswer := message.(*jsonrpc.Response); isAnswer {
			if err := conn.Write(t.Context(), message); err != nil {
				t.Fatal(err)
			}
			continue
		}
		w.next = message
		if got, err := conn.Read(t.Context()); err != nil || got != message {
			t.Fatalf("the server read %v, %v in place of %s", got, err, text)
		}
	}
	return w.answered
}
