package history

import "testing"

func TestNamesOfACommit(t *testing.T) {
	commits := []Commit{{ID: "aaaa1111"}, {ID: "bbbb2222"}, {ID: "cccc3333"}}
	for name, want := range map[string]int{
		"HEAD": 0, "head": 0, "HEAD^": 1, "HEAD~": 1, "HEAD~2": 2, "bbbb": 1, "CCCC3333": 2,
		"": -1, "bbb": -1, "dddd": -1, "HEAD^^": -1, "HEAD~x": -1,
	} {
		if got := indexOf(commits, name); got != want {
			t.Errorf("%q is commit %d, want %d", name, got, want)
		}
	}
}
