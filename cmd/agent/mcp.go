package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"countersign/cmd/agent/internal/chat"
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
	var oneAtATime sync.Mutex
	for _, spec := range s.tools.Specs() {
		tool := &mcp.Tool{Name: spec.Name, Description: spec.Description, InputSchema: spec.Parameters, Annotations: s.annotations(spec.Name)}
		server.AddTool(tool, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			oneAtATime.Lock()
			defer oneAtATime.Unlock()
			return s.callTool(ctx, req)
		})
	}
	err := server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(s.streams.In), Writer: unclosed{s.streams.Out}})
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

func (s *session) callTool(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	s.newTurn()
	s.proposer.Name = "an MCP client"
	if client := req.Session.InitializeParams(); client != nil && client.ClientInfo != nil {
		s.proposer.Name = "MCP client " + safetext.Cut(cmp.Or(client.ClientInfo.Name, "without a name"), 60)
	}
	results, err := s.tools.Run(ctx, []model.Call{{Name: req.Params.Name, Arguments: req.Params.Arguments}})
	if err != nil {
		return nil, err
	}
	result := &mcp.CallToolResult{IsError: results[0].Failed, Content: []mcp.Content{&mcp.TextContent{Text: results[0].JSON}}}
	if news, told := chat.News(s.state); news != "" {
		result.Content = append(result.Content, &mcp.TextContent{Text: news})
		told()
	}
	return result, nil
}
