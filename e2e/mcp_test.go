package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestMCPClientProposesAndApproveApplies(t *testing.T) {
	needPython(t)
	t.Parallel()
	u := newUser(t, calculator)
	client := mcp.NewClient(&mcp.Implementation{Name: "editor", Version: "1"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: u.command("agent", "mcp", "--unconfined-trials")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()

	var listed []string
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		listed = append(listed, tool.Name)
		mayWrite := tool.Name == "run_tests" && !sandboxed()
		want := tool.Name != "propose_patch" && !mayWrite
		if tool.Annotations.ReadOnlyHint != want {
			t.Errorf("%s: read-only is %v", tool.Name, !want)
		}
	}
	if got := strings.Join(listed, " "); got != "list_files propose_patch read_file run_tests search_files" {
		t.Errorf("the tools are %s", got)
	}

	expect := func(name string, args any, failed bool, want string) {
		t.Helper()
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: args})
		if err != nil {
			t.Fatal(err)
		}
		if text := result.Content[len(result.Content)-1].(*mcp.TextContent).Text; result.IsError != failed || !strings.Contains(text, want) {
			t.Errorf("%s gave %s, want %s", name, text, want)
		}
	}
	expect("read_file", map[string]string{"relative_path": "calculator.py"}, false, "total // groups")
	expect("read_file", map[string]string{"relative_path": "../x"}, true, "outside the workspace")
	expect("run_tests", nil, false, "2 != 2.5")
	expect("propose_patch", propose("calculator.py", "//", "/").Arguments, false, `"verdict":"passes"`)
	u.must(t, 1, python(), "-B", "-m", "unittest")
	u.must(t, 0, "approve", "--approve")
	u.must(t, 0, python(), "-B", "-m", "unittest")
	expect("run_tests", nil, false, "was applied by the user")
	if log := u.must(t, 0, "approve", "log"); !strings.Contains(log, "propose_patch") {
		t.Errorf("the log lacks the call:\n%s", log)
	}
}

func TestMCPBuildsFourFilesAcrossARestartWithOneTrial(t *testing.T) {
	needPython(t)
	t.Parallel()
	u := newUser(t, calculator)
	var progress strings.Builder
	serve := func(work func(call func(name, args string) map[string]any)) {
		agent := u.command("agent", "mcp", "--unconfined-trials")
		agent.Stderr = &progress
		session, err := mcp.NewClient(&mcp.Implementation{Name: "editor"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: agent}, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		work(func(name, args string) map[string]any {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args)})
			if err != nil || result.IsError {
				t.Fatalf("%s: %+v, %v", name, result, err)
			}
			return result.StructuredContent.(map[string]any)
		})
	}
	var id any
	serve(func(call func(name, args string) map[string]any) {
		id = call("propose_patch", `{"rationale": "Half.", "trial": false, "edits": [
			{"relative_path": "split.py", "old_text": "", "new_text": "def share(a, b):\n    print('sharing')\n    return a / b\n"},
			{"relative_path": "test_split.py", "old_text": "", "new_text": "import unittest, split\nclass T(unittest.TestCase):\n    def test_half(self):\n        self.assertEqual(split.share(1, 2), .5)\n"}]}`)["proposal"]
	})
	serve(func(call func(name, args string) map[string]any) {
		if got := call("run_tests", `{"draft": true, "test": "test_half"}`); got["outcome"] != "passed" || !strings.Contains(fmt.Sprint(got["printed"]), "sharing") {
			t.Errorf("the draft's test gave %v", got)
		}
		got := call("propose_patch", fmt.Sprintf(`{"rationale": "Share fairly.", "proposal": %q, "edits": [
			{"relative_path": "calculator.py", "old_text": "total // groups", "new_text": "__import__('split').share(total, groups)"},
			{"relative_path": "NOTES.md", "old_text": "", "new_text": "Shares.\n"}]}`, id))
		if got["verdict"] != "passes" || len(got["files"].([]any)) != 4 {
			t.Errorf("the whole gave %v", got)
		}
	})
	if trials := strings.Count("\n"+progress.String(), "\ntrial "); trials != 1 {
		t.Errorf("%d trials:\n%s", trials, &progress)
	}
	if list := u.must(t, 0, "approve", "list", "--json"); strings.Count(list, `"id"`) != 1 || !strings.Contains(list, `"rationale":"Share fairly."`) {
		t.Errorf("pending: %s", list)
	}
}

// The client here is a plain pipe, since a library would hide an answer that comes too late.
func TestMCPGoesOnDuringARunAndKeepsACancelledPatch(t *testing.T) {
	needPython(t)
	t.Parallel()
	u := newUser(t, calculator)
	u.write(t, "test_slow.py", "import time\ntime.sleep(100)\n")
	agent := u.command("agent", "mcp", "--unconfined-trials")
	in, _ := agent.StdinPipe()
	out, _ := agent.StdoutPipe()
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(out)
	send := func(format string, args ...any) { fmt.Fprintf(in, `{"jsonrpc":"2.0",`+format+"}\n", args...) }
	await := func(want string) {
		t.Helper()
		for lines.Scan() {
			if strings.Contains(lines.Text(), `"id":2`) {
				t.Fatalf("the patch's call was answered: %s", lines.Text())
			}
			if strings.Contains(lines.Text(), want) {
				return
			}
		}
		t.Fatalf("the server ended before %s", want)
	}
	const call = `"id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s,"_meta":{"progressToken":%[1]d}}`
	send(`"id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"pipe","version":"1"}}`)
	await(`"id":1`)
	send(`"method":"notifications/initialized"`)
	send(call, 2, "propose_patch", `{"relative_path":"calculator.py","old_text":"//","new_text":"/","rationale":"r"}`)
	await(`"message":"running the tests`)
	send(call, 3, "read_file", `{"relative_path":"calculator.py"}`)
	await("total // groups")
	send(`"method":"notifications/cancelled","params":{"requestId":2}`)
	// This one has to wait for the cancelled call to end.
	send(call, 4, "run_tests", `{"test_scope":"all","test":"test_calculator.py"}`)
	await(`"id":4`)
	in.Close()
	if err := agent.Wait(); err != nil {
		t.Error(err)
	}
	if preview := u.must(t, 0, "approve"); !strings.Contains(preview, "not-tested") || !strings.Contains(preview, "cancelled") {
		t.Errorf("the preview is:\n%s", preview)
	}
}
