package monorepo

import "regexp"

// A token is a word, a mark, a line's end, or the inside of a string.
type token struct {
	text   string
	quoted bool
}

func (t token) is(text string) bool { return !t.quoted && t.text == text }

// What starts and ends a comment.
const (
	hashComments  = `#.*`
	slashComments = `//.*|/\*(?s:.*?)\*/`
)

// tokens splits TOML, go.work and Gradle's scripts well enough to read a list of
// paths. It resolves no escape.
func tokens(text, comments string) []token {
	const (
		longString = `"""(?s:.*?)"""|'''(?s:.*?)'''`
		oneLine    = `"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|` + "`[^`\n]*`"
		word       = `(?:[^\s"'#/()\[\]{}=,]|/[^\s/*"'#()\[\]{}=,])+|\n|\S`
	)
	var all []token
	pattern := regexp.MustCompile(`(` + comments + `)|` + longString + `|(` + oneLine + `)|(` + word + `)`)
	for _, groups := range pattern.FindAllStringSubmatch(text, -1) {
		switch comment, quoted, plain := groups[1], groups[2], groups[3]; {
		case comment != "":
		case quoted != "":
			all = append(all, token{quoted[1 : len(quoted)-1], true})
		case plain != "":
			all = append(all, token{plain, false})
		default:
			all = append(all, token{"", true}) // a long string is never a path
		}
	}
	return all
}
