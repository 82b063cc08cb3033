package pathkind

import (
	"path"
	"slices"
	"strings"
)

// IsExpectedOutput reports whether p is named as a file that a test compares its
// result with: a snapshot, a golden file or an approved output.
func IsExpectedOutput(p string) bool {
	p = strings.ToLower(p)
	if namedAsSnapshot(path.Base(p)) {
		return true
	}
	// Programs have packages called snapshots, and functions called expected_value.
	if IsCode(p) {
		return false
	}
	for folder := range strings.SplitSeq(path.Dir(p), "/") {
		if holdsExpectedOutput(folder) {
			return true
		}
	}
	return hasWord(path.Base(p), "expected", "golden")
}

// namedAsSnapshot knows the marks that snapshot tools put after a dot, as in
// half.golden, half.approved.txt and half.snap.new.
func namedAsSnapshot(name string) bool {
	marks := []string{"golden", "snap", "snapshot", "ambr", "approved", "verified", "expected", "stdout", "stderr"}
	parts := strings.Split(name, ".")[1:]
	return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(marks, part) })
}

func holdsExpectedOutput(folder string) bool {
	return hasWord(folder, "expected", "golden", "goldens", "fixture", "fixtures", "snapshot", "snapshots", "baselines", "approvals")
}

func hasWord(name string, words ...string) bool {
	parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("_-. ", r) })
	return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(words, part) })
}

// IsCode reports whether p is a source file. One in a folder such as "golden" or
// "fixtures" does not count: it is what a generator or a formatter is expected to
// write.
func IsCode(p string) bool {
	return nameMatches(p, "*.{py,go,rs,java,kt,scala,cs,c,h,cc,cpp,hpp,js,cjs,mjs,jsx,ts,cts,mts,tsx,rb,php,swift,sh,bash,ps1,bat,pl,lua,r,jl,ex,exs,erl,hs,ml,clj,dart,zig,sql,awk}") &&
		!Matches(p, []string{"**/{expected,golden,goldens,fixtures,__fixtures__,__snapshots__}"})
}
