package cli

import "strings"

// MinID is the fewest hex digits that may stand for a proposal's ID.
const MinID = 4

// IDPrefix returns an argument as the start of an ID, and whether it can be one.
func IDPrefix(arg string) (string, bool) {
	prefix := strings.ToLower(arg)
	return prefix, len(prefix) >= MinID && strings.Trim(prefix, "0123456789abcdef") == ""
}
