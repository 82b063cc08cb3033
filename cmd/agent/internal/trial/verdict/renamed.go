package verdict

import (
	"strings"

	"countersign/cmd/agent/internal/run/testrun"
)

// A Renamed is a name of the code under test that a patch changes.
type Renamed struct{ Old, New string }

// fold makes one word of the ways to write a name, as in test_fmt_money and TestFmtMoney.
func fold(name string) string {
	return strings.NewReplacer("_", "", " ", "", "-", "").Replace(strings.ToLower(name))
}

// pairRenamed matches the tests whose names differ only by what the patch has renamed.
func (m matching) pairRenamed(gone, fresh []testrun.Test, renamed []Renamed) {
	if renamed == nil {
		return
	}
	// One name may be a part of the other, so both become a mark, the longer first.
	key := func(test testrun.Test) string {
		name := fold(test.Name)
		for _, r := range renamed {
			longer, shorter := fold(r.Old), fold(r.New)
			if len(longer) < len(shorter) {
				longer, shorter = shorter, longer
			}
			if shorter != "" {
				name = strings.NewReplacer(longer, "\x00", shorter, "\x00").Replace(name)
			}
		}
		return name
	}
	m.pair(gone, fresh, key, true)
}
