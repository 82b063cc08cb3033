package safetext

import "strings"

// CutAtDifference is Cut for two texts. If they would then look the same, each begins shortly before they differ.
func CutAtDifference(a, b string, limit int) (shortA, shortB string) {
	lead := limit / 4
	same := SharedStart(a, b)
	if same > limit-lead {
		a, b = "…"+strings.ToValidUTF8(a[same-lead:], ""), "…"+strings.ToValidUTF8(b[same-lead:], "")
	}
	return Cut(a, limit), Cut(b, limit)
}

// SharedStart returns how many bytes two texts have in common before they differ.
func SharedStart(a, b string) (same int) {
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	return same
}
