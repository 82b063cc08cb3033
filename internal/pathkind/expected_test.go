package pathkind

import (
	"strings"
	"testing"
)

func TestIsExpectedOutput(t *testing.T) {
	for want, paths := range map[bool]string{
		true: `half.golden testdata/half.golden src/snapshots/half.snap a/Half.Approved.txt a.verified.json ui/move.stderr a.test.js.snap
			expected/half.txt fixtures/half.txt golden/main.go e2e/expected_output/a.csv app.spec.ts-snapshots/a.png __snapshots__/a.ambr
			half_expected.json expected.txt fixtures/answers.py`,
		false: `calculator.py snapshot.go internal/snapshot/take.go src/snapshots/store.rs expected_value.py golden_ratio.c
			snap.txt approved.md unexpected.txt docs/snapshot.md stdout.c`,
	} {
		for p := range strings.FieldsSeq(paths) {
			if IsExpectedOutput(p) != want {
				t.Errorf("IsExpectedOutput(%q) = %v", p, !want)
			}
		}
	}
}
