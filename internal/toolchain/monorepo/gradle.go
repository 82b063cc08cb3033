package monorepo

import (
	"regexp"
	"strings"
)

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
	for _, t := range tokens(text) {
		switch {
		case t.is("("), t.is(","), t.is("\n"), t.is("rootDir"), t.is("settingsDir"):
		case !t.quoted:
			call = t.text
		case call == "include" && projectFolder(t.text) == member:
			return true, true
		case strings.EqualFold(call, "file") && isPath(root, t.text, member):
			return true, true
		}
	}
	return true, false
}

// projectFolder returns where a project such as ":libs:core" lies by default.
func projectFolder(project string) string {
	return strings.ReplaceAll(strings.TrimPrefix(project, ":"), ":", "/")
}

// A token is a word, a mark, a line's end, or the inside of a string.
type token struct {
	text   string
	quoted bool
}

func (t token) is(text string) bool { return !t.quoted && t.text == text }

// tokens splits a Groovy or Kotlin script well enough to read a list of paths. It
// resolves no escape.
func tokens(script string) []token {
	const (
		comment    = `//.*|/\*(?s:.*?)\*/`
		longString = `"""(?s:.*?)"""|'''(?s:.*?)'''`
		oneLine    = `"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|` + "`[^`\n]*`"
		word       = `(?:[^\s"'#/()\[\]{}=,]|/[^\s/*"'#()\[\]{}=,])+|\n|\S`
	)
	const commentGroup, stringGroup, wordGroup = 1, 2, 3
	pattern := regexp.MustCompile(`(` + comment + `)|` + longString + `|(` + oneLine + `)|(` + word + `)`)
	var all []token
	for _, groups := range pattern.FindAllStringSubmatch(script, -1) {
		switch quoted := groups[stringGroup]; {
		case groups[commentGroup] != "":
		case quoted != "":
			all = append(all, token{quoted[1 : len(quoted)-1], true})
		case groups[wordGroup] != "":
			all = append(all, token{groups[wordGroup], false})
		default:
			all = append(all, token{"", true}) // a long string is never a path
		}
	}
	return all
}
