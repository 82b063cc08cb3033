package effects

import "fmt"

// IsMilderThan reports whether only the other patch was seen to turn a working call into an error. Either may be nil.
func (f *Finding) IsMilderThan(other *Finding) bool {
	if f == nil || other == nil {
		return false
	}
	return f.Tried > 0 && f.Broken == nil && other.Broken != nil
}

// Agrees reports whether two versions were wholly compared on many calls, and never differed. It may be nil.
func (f *Finding) Agrees() bool {
	const many = 20
	if f == nil || f.Shown == nil {
		return false
	}
	return f.Changed == 0 && f.Tried >= many
}

// Question returns the caveat of a patch that has a rival, from their comparison. It may be nil.
func (f *Finding) Question(rival string) string {
	if f == nil || len(f.Shown) == 0 {
		return "another edit mends the failing tests too, so they do not settle which is right: " + rival
	}
	e := f.Shown[0]
	return fmt.Sprintf("the tests do not settle what %s should give: %s with this patch, or %s with another that mends them too: %s", e.Call, e.After, e.Before, rival)
}
