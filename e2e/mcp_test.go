package e2e

import (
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
		want := tool.Name != "propose_patch" && (tool.Name != "run_tests" || sandboxed())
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
