package mcp

import (
	"bufio"
	"io"
	"strings"
	"testing"
)

func TestALineThatIsNoMessageIsAnsweredAndPassedOver(t *testing.T) {
	const ping = `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`
	var complaints strings.Builder
	in := strings.NewReader("{oops\n\n" + ping + "\r\n[]\n{\"jsonrpc\": \"1\"}\n" + ping)
	passed, err := io.ReadAll(&messageReader{in: bufio.NewReader(in), complaints: &complaints})
	if got := strings.TrimSpace(string(passed)); err != nil || got != ping+"\n"+ping {
		t.Errorf("passed on %q, %v", got, err)
	}
	if got := complaints.String(); strings.Count(got, "-32700") != 1 || strings.Count(got, "-32600") != 2 {
		t.Errorf("complained\n%s", got)
	}
}
