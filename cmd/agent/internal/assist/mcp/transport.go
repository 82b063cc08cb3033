// Package mcp adds what the protocol asks of a server, and the library leaves out. It
// answers no request that was cancelled, and outlives a line that is no message.
package mcp

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Transport wraps another, and drops the answers to cancelled tool calls.
type Transport struct{ mcp.Transport }

// Connect implements mcp.Transport.
func (t Transport) Connect(ctx context.Context) (mcp.Connection, error) {
	inner, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &connection{Connection: inner, cancelled: map[jsonrpc.ID]bool{}}, nil
}

type connection struct {
	mcp.Connection
	mu        sync.Mutex
	cancelled map[jsonrpc.ID]bool // has a key for each tool call that is under way
}

func (c *connection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	request, isRequest := message.(*jsonrpc.Request)
	if err != nil || !isRequest {
		return message, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var params mcp.CancelledParams
	switch {
	case request.IsCall() && request.Method == "tools/call":
		c.cancelled[request.ID] = false
	case request.Method == "notifications/cancelled" && json.Unmarshal(request.Params, &params) == nil:
		id, _ := jsonrpc.MakeID(params.RequestID) // one that is malformed is not under way
		if _, underWay := c.cancelled[id]; underWay {
			c.cancelled[id] = true
		}
	}
	return message, nil
}

func (c *connection) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok && c.end(response.ID) {
		return nil
	}
	return c.Connection.Write(ctx, message)
}

// end forgets a call, and reports whether it was cancelled.
func (c *connection) end(id jsonrpc.ID) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer delete(c.cancelled, id)
	return c.cancelled[id]
}
