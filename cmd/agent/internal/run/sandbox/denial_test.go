package sandbox

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestDenialNamesTheSetting(t *testing.T) {
	t.Setenv("DATABASE_URL", "planted")
	atEachLevel(t, func(t *testing.T, level Level) {
		o := project(t, ".env", "", ".git/HEAD", "", "a", "", "../beside/data", "", "../shared/data", "")
		o.Read = []string{"../shared"}
		s := open(t, level, o)
		outputOf := func(argv []string) string {
			_, out := run(t, s, Job{Argv: argv})
			return out
		}
		want := map[string]string{
			outputOf(do("cat", Root+"/.env")):      "sandbox.read",
			"fatal: not a git repository":          "sandbox.read: [.git]",
			"KeyError: 'DATABASE_URL'":             "sandbox.env",
			"KeyError: 'NEVER_SET_ANYWHERE'":       "",
			"AssertionError: 2 != 2.5":             "",
			outputOf(do("cat", "absent")):          "",
			"/bin/sh: 1: ./a: Permission denied":   "",
			"a/b/c: No such file or directory":     "",
			"FAIL: test_not_found: 404 is not 200": "",
		}
		if level != None {
			want[outputOf(do("cat", filepath.Join(o.Workspace, "../beside/data")))] = "sandbox.read"
			want[outputOf(do("write", filepath.Join(o.Workspace, "../shared/data")))] = "sandbox.write"
			want["curl: (6) Could not resolve host: example.com"] = "sandbox.network"
		}
		if level == Landlock {
			want[outputOf(do("serve", "tcp", "127.0.0.1:0"))] = "sandbox.network"
		}
		for out, setting := range want {
			got := s.ExplainDenial(out)
			isUnwanted := setting == "" && got != ""
			if isUnwanted || !strings.Contains(got, setting) {
				t.Errorf("ExplainDenial(%q) = %q, want %q", out, got, setting)
			}
		}
	})
}
