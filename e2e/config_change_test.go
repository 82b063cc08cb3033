package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestMCPFollowsAChangedConfig(t *testing.T) {
	needPython(t)
	t.Parallel()
	u := newUser(t, calculator)
	u.write(t, "rows.csv", "tangerine\n")
	client := mcp.NewClient(&mcp.Implementation{Name: "editor", Version: "1"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: u.command("agent", "mcp", "--unconfined-trials")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	expect := func(name string, args any, want string) {
		t.Helper()
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: args})
		if err != nil {
			t.Fatal(err)
		}
		if text := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(text, want) {
			t.Errorf("%s gave %s, want %s", name, text, want)
		}
	}
	rows := map[string]string{"relative_path": "rows.csv"}
	expect("read_file", rows, "tangerine")
	expect("propose_patch", propose("calculator.py", "//", "/").Arguments, `"verdict":"passes"`)

	u.write(t, ".countersign.yaml", "hide: ['*.csv'\n")
	expect("read_file", rows, "mends the config: .countersign.yaml")

	u.write(t, "peek.py", "import os\nraise SystemExit('rows: %s' % os.access('rows.csv', os.R_OK))\n")
	u.write(t, ".countersign.yaml", fmt.Sprintf("hide: ['*.csv']\ntest: {command: [%q, peek.py]}\n", python()))
	expect("read_file", rows, "the config hides it")
	expect("search_files", map[string]string{"pattern": "tangerine"}, `"matches":[]`)
	expect("run_tests", nil, "rows: False")
	expect("propose_patch", propose("calculator.py", "//", "*").Arguments, `"verdict":"no-change"`)
	if list := u.must(t, 0, "approve", "list"); strings.Contains(list, "passes") {
		t.Errorf("the first proposal was not superseded:\n%s", list)
	}

	u.write(t, ".countersign.yaml", "")
	expect("read_file", rows, "tangerine")
}

func TestEachTurnFollowsAChangedConfig(t *testing.T) {
	needPython(t)
	t.Parallel()
	u := newUser(t, calculator)
	u.write(t, "rows.csv", "tangerine\n")
	search := reply{Calls: []call{{"search_files", []byte(`{"pattern":"tang"}`)}}}
	model := newScripted(search, reply{Text: "One."}, reply{Text: "Two."}, search, reply{Text: "Three."})
	var lastRequest atomic.Value
	model.record = func(_ int, request []byte) { lastRequest.Store(string(request)) }
	server := httptest.NewServer(model)
	defer server.Close()

	agent := u.command("agent", "--host", server.URL)
	in, _ := agent.StdinPipe()
	out, _ := agent.StdoutPipe()
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(out)
	turn := func(config, answer string, wantsRows bool) {
		t.Helper()
		u.write(t, ".countersign.yaml", config)
		fmt.Fprintln(in, "Look.")
		for !strings.Contains(lines.Text(), answer) {
			if !lines.Scan() {
				t.Fatalf("the conversation ended before %s", answer)
			}
		}
		if request := lastRequest.Load().(string); strings.Contains(request, "tangerine") != wantsRows {
			t.Errorf("with %q the request is %s", config, request)
		}
	}
	turn("", "One.", true)
	turn("hide: [other]\n", "Two.", true)
	turn("hide: ['*.csv']\n", "Three.", false)
	in.Close()
	_, _ = io.Copy(io.Discard, out)
	if err := agent.Wait(); err != nil {
		t.Error(err)
	}
}
