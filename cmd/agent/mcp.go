package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"countersign/cmd/agent/internal/chat"
	"countersign/cmd/agent/internal/mcplink"
	"countersign/cmd/agent/internal/model"
	"countersign/cmd/agent/internal/sandbox"
	"countersign/internal/cli"
	"countersign/internal/safetext"
)

const mcpInstructions = "These tools read one project, run its tests and propose patches. None changes a file: the user applies a proposal by running approve. Each propose_patch call replaces the last proposal, unless it sets extend."

// serveMCP serves the tools on stdio until the client leaves.
func serveMCP(ctx context.Context, s *session, args []string) error {
	if len(args) > 0 {
		return usage(errors.New("mcp takes no argument; name the project with -C DIR"))
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	// Standard input is the protocol's, so there is nobody to ask.
	s.tester.Confirm = func(context.Context, string, string) (bool, error) { return false, nil }
	server := mcp.NewServer(&mcp.Implementation{Name: "countersign", Version: cli.Version()}, &mcp.ServerOptions{Instructions: mcpInstructions})
	s.proposer.KeepsCancelled = true
	calls := &mcpCalls{session: s}
	for _, spec := range s.tools.Specs() {
		server.AddTool(&mcp.Tool{Name: spec.Name, Description: spec.Description, InputSchema: spec.Parameters, Annotations: s.annotations(spec.Name)}, calls.handle)
	}
	err := server.Run(ctx, mcplink.Transport{Transport: &mcp.IOTransport{Reader: io.NopCloser(s.streams.In), Writer: unclosed{s.streams.Out}}})
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// annotations describe a tool as it is on this machine: tests that run without
// a sandbox, or through a hole that the user opened, can do anything.
func (s *session) annotations(name string) *mcp.ToolAnnotations {
	effects, opened := s.tools.Effects(name), s.tester.Config.Sandbox
	writes, online := false, effects.Online
	if effects.RunsTests {
		level, _ := s.box.Level()
		writes, online = level == sandbox.None || len(opened.Write) > 0, level == sandbox.None || opened.Network
	}
	return &mcp.ToolAnnotations{ReadOnlyHint: !writes && !effects.Proposes, DestructiveHint: &writes, OpenWorldHint: &online}
}

// mcpCalls runs one call that needs the tests at a time, and lets the others through meanwhile.
type mcpCalls struct {
	*session
	testing, telling sync.Mutex
}

func (c *mcpCalls) handle(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	defer c.reportProgress(ctx, req)()
	if c.tools.Effects(req.Params.Name).RunsTests {
		// A call that is cancelled while it waits still goes on, so that its patch is kept.
		c.testing.Lock()
		defer c.testing.Unlock()
		c.newTurn()
		c.proposer.Name = clientName(req)
	}
	results, err := c.tools.Run(ctx, []model.Call{{Name: req.Params.Name, Arguments: req.Params.Arguments}})
	if err != nil {
		return nil, err
	}
	result := &mcp.CallToolResult{IsError: results[0].Failed, Content: []mcp.Content{&mcp.TextContent{Text: results[0].JSON}}}
	c.telling.Lock()
	defer c.telling.Unlock()
	if news, told := chat.News(c.state); news != "" {
		result.Content = append(result.Content, &mcp.TextContent{Text: news})
		told()
	}
	return result, nil
}

func clientName(req *mcp.CallToolRequest) string {
	if client := req.Session.InitializeParams(); client != nil && client.ClientInfo != nil {
		return "MCP client " + safetext.Cut(cmp.Or(client.ClientInfo.Name, "without a name"), 60)
	}
	return "an MCP client"
}

// reportProgress tells a client that has asked for it what is going on, until stop returns.
// The count is of seconds, since a run need not name its tests as they end.
func (c *mcpCalls) reportProgress(ctx context.Context, req *mcp.CallToolRequest) (stop func()) {
	token := req.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var reporting sync.WaitGroup
	reporting.Go(func() {
		for seconds, tick := 1.0, time.Tick(time.Second); ; seconds++ {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				progress := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: seconds, Message: c.console.Doing()}
				_ = req.Session.NotifyProgress(context.WithoutCancel(ctx), progress) // the result meets any fault again
			}
		}
	})
	return func() {
		cancel()
		reporting.Wait()
	}
}
