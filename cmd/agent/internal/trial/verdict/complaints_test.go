package verdict

import (
	"slices"
	"testing"
)

func TestNewComplaints(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		want          []string
	}{
		"an old one that has moved": {
			"a.py:3: error: no name x\nFound 1 error", "a.py:9: error: no name x\nFound 1 error", nil,
		},
		"a new one among old ones": {
			"a.py:3: error: no name x\nFound 1 error", "a.py:2: error: bad return\na.py:4: error: no name x\nFound 2 errors",
			[]string{"a.py:2: error: bad return"},
		},
		"one more of a kind, above the old one": {
			"a.go:30:2: unused (lint)", "a.go:7:2: unused (lint)\na.go:30:2: unused (lint)", []string{"a.go:7:2: unused (lint)"},
		},
		"the same words in another file": {
			"a.ts(3,1): error TS1: no", "b.ts(3,1): error TS1: no", []string{"b.ts(3,1): error TS1: no"},
		},
		"under a file's name": {
			"\nq.js\n  29:21  warning  Magic  no-magic\n", "\nq.js\n  32:21  warning  Magic  no-magic\n  40:5   error    Unused  no-unused\n\n2 problems",
			[]string{"q.js:40:5 error Unused no-unused"},
		},
		"above its place, with code that looks like one": {
			"", "error: needless return\n  --> src/lib.rs:9:5\n   |\n9  |     return f(\"a.rs:1\");\n   |",
			[]string{"src/lib.rs:9:5: error: needless return"},
		},
		"the same words with no place":      {"cannot load the config", "cannot load the config", nil},
		"one more line with no place":       {"tabs in b.py", "tabs in b.py\na print", []string{"a print"}},
		"a patched file in another's stead": {"would reformat b.py", "would reformat a.py", []string{"would reformat a.py"}},
		"a higher count":                    {"3 problems", "4 problems", []string{"4 problems"}},
		"a lower count":                     {"2 problems", "1 problem", nil},
	} {
		if got := newComplaints(c.before, c.after, []string{"src/a.py"}); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
