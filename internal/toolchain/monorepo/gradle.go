package monorepo

import "strings"

// gradleLists reads the strings after include, and those given to file, as in
// project(":a").projectDir = file("libs/a").
func gradleLists(root, member string) (isRoot, listed bool) {
	text, ok := read(root, "settings.gradle")
	if !ok {
		text, ok = read(root, "settings.gradle.kts")
	}
	if !ok {
		return false, false
	}
	var call string
	for _, t := range tokens(text, slashComments) {
		switch {
		case t.is("("), t.is(","), t.is("\n"), t.is("rootDir"), t.is("settingsDir"):
		case !t.quoted:
			call = t.text
		case call == "include" && strings.ReplaceAll(strings.TrimPrefix(t.text, ":"), ":", "/") == member,
			strings.EqualFold(call, "file") && isPath(root, t.text, member):
			return true, true
		}
	}
	return true, false
}
