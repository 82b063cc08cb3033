package preview

import (
	"strings"
	"testing"
)

func TestACallThatWasThereIsChangedAndNotAdded(t *testing.T) {
	const gap = "1\n2\n3\n"
	for _, tt := range []struct{ before, after, want string }{
		{"os.system('ls')\n", "os.system('ls -l')\n", "changes a line with a call that starts a process: f (os.system)"},
		{"fetch(a)\n", "fetch(b)\n", "changes a line with a call that opens a connection: f (fetch)"},
		{"t.Skip(a)\n", "t.Skip(b)\n", "changes a line with a skip mark: f (Skip)"},
		{"fetch(a)\n", "fetch(a); fetch(b)\n", "adds a call that opens a connection: f (fetch)"},
		{"fetch(a)\n" + gap, gap + "fetch(b)\n", "adds a call that opens a connection: f (fetch)"},
		{"fetch(a)\n", "get(a)\n", ""},
	} {
		if got := strings.Join(prepared(untested(), edited("f", tt.before, tt.after)).warnings, "\n"); got != tt.want {
			t.Errorf("%q to %q: got %q, want %q", tt.before, tt.after, got, tt.want)
		}
	}
}
