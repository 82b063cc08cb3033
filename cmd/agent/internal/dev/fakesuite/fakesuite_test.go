package fakesuite

import (
	"slices"
	"testing"
	"time"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

func TestByWords(t *testing.T) {
	for code, want := range map[string]testrun.Outcome{
		"a b":      testrun.Pass,
		"ab":       testrun.Fail,
		"a skip-a": testrun.Skip,
		"a drop-a": "",
	} {
		if got := ByWords("a", code, false); got != want {
			t.Errorf("%q: got %q, want %q", code, got, want)
		}
	}
}

func TestAPartialRunIsShorterAndMayLeaveCodeUnread(t *testing.T) {
	s := &Suite{Elapsed: 10 * time.Second, Unread: func(names []string) bool { return names != nil }}
	patch := []sandbox.File{{Path: CodeFile}}
	whole, _ := s.Run(t.Context(), sandbox.Job{Patch: patch})
	if whole.Elapsed != 10*time.Second || whole.Unread != nil {
		t.Errorf("the whole run is %+v", whole)
	}
	part, _ := s.Run(t.Context(), sandbox.Job{Patch: patch, Argv: []string{"a"}})
	if part.Elapsed != time.Second || !slices.Equal(part.Unread, []string{CodeFile}) {
		t.Errorf("the partial run is %+v", part)
	}
}
