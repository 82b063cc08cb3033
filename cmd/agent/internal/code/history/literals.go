package history

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"countersign/workspace"
)

// This file finds the parts of a line that may be a secret, in any language.

// The lengths from which a text is unlikely to be in two files by chance.
const (
	shortCredential = 4  // the value of a name such as PASSWORD
	shortMixed      = 6  // text with digits or signs in it
	shortText       = 8  // any other value
	longText        = 16 // anything at all
)

const namePattern = `([A-Za-z_][\w.-]*)`

var (
	// A string in any of three kinds of quote, with a group for each kind.
	quoted = regexp.MustCompile(`"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|` + "`([^`]*)`")
	escape = regexp.MustCompile(`\\.`)
	// As in: name = "value", "name": "value" and name: Type = "value".
	quotedSetting = regexp.MustCompile(namePattern + `["'\]]*\s*(?::\s*&?\w+\s*=|:=|=>|=|:)\s*(?:"([^"]*)"|'([^']*)'|` + "`([^`]*)`)")
	// As in: NAME=any text # a comment.
	variableSetting = regexp.MustCompile(`^(?:export\s+)?([A-Z_][A-Z0-9_]*)=([^=].*?)(?:\s+#.*)?$`)
	// As in: name: value and name = value, but not code such as name = f(x).
	bareSetting = regexp.MustCompile(`^(?:-\s+)?` + namePattern + `\s*[=:]\s*([^\s"'()\[\]{},;=]+=*)(?:\s+#.*)?$`)
)

// A setting is a name that a line gives a fixed value.
type setting struct {
	name, value string
	isVariable  bool // it is written as for a shell or a .env file
}

// settingsIn takes a line with no indent.
func settingsIn(line string) (settings []setting) {
	if !strings.ContainsAny(line, "=:") {
		return nil
	}
	if m := variableSetting.FindStringSubmatch(line); m != nil {
		settings = append(settings, setting{name: m[1], value: strings.Trim(m[2], `"'`), isVariable: true})
	} else if m := bareSetting.FindStringSubmatch(line); m != nil {
		settings = append(settings, setting{name: m[1], value: m[2]})
	}
	if strings.ContainsAny(line, "\"'`") {
		for _, m := range quotedSetting.FindAllStringSubmatch(line, -1) {
			settings = append(settings, setting{name: m[1], value: m[2] + m[3] + m[4]})
		}
	}
	return settings
}

func (s setting) isCredential() bool {
	if s.name == "key" {
		return false // this is often the key of a map
	}
	name := plainName(s.name)
	endings := []string{"key", "secret", "token", "password", "passwd", "pass", "pwd", "pw", "passphrase", "pin", "salt", "auth", "credential", "credentials"}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// isWorthHiding is false for values that any file might have.
func (s setting) isWorthHiding() bool {
	switch strings.ToLower(s.value) {
	case "true", "false", "null", "none", "localhost", "127.0.0.1", "production", "development", "disabled":
		return false
	}
	if s.isCredential() {
		return len(s.value) >= shortCredential
	}
	return len(s.value) >= shortText || isUnusual(s.value)
}

// plainName is the same for API_KEY, apiKey and self.api_key.
func plainName(name string) string {
	name = name[strings.LastIndexByte(name, '.')+1:]
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", ""))
}

// quotedIn returns a line's strings. It splits them at each escape, since two files may
// spell the same escape differently.
func quotedIn(line string) (texts []string) {
	for _, m := range quoted.FindAllStringSubmatch(line, -1) {
		texts = append(texts, escape.Split(m[1]+m[2]+m[3], -1)...)
	}
	return texts
}

// isUnusual is false for a word or a short name, such as a column's.
func isUnusual(text string) bool {
	isOdd := func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune(" _-./", r) }
	isMixed := strings.ContainsFunc(text, isOdd) && strings.ContainsFunc(text, unicode.IsLetter)
	if isMixed && len(text) >= shortMixed {
		return true
	}
	return len(text) >= longText || looksLikeKey(text)
}

func looksLikeKey(text string) bool {
	return len(text) >= shortText && strings.ContainsFunc(text, unicode.IsDigit)
}

// hasKeyText tells a line of a private key from code that only mentions one.
func hasKeyText(line string) bool {
	return slices.ContainsFunc(wordsIn(line), func(word string) bool {
		return len(word) >= longText && strings.ContainsFunc(word, unicode.IsDigit)
	})
}

func wordsIn(line string) []string {
	isSeparator := func(r rune) bool {
		isAlphanumeric := unicode.IsLetter(r) || unicode.IsDigit(r)
		isJoiner := r == '_' || r == '-'
		return !isAlphanumeric && !isJoiner
	}
	return strings.FieldsFunc(strings.ReplaceAll(line, `\n`, " "), isSeparator)
}

// isPartOfWord reports whether a short stretch of a line is there by chance, as "pass" is in "passed".
func isPartOfWord(line string, at, length int) bool {
	if length >= shortText {
		return false
	}
	end := at + length
	letterBefore := at > 0 && unicode.IsLetter(rune(line[at-1]))
	letterAfter := end < len(line) && unicode.IsLetter(rune(line[end]))
	return letterBefore || letterAfter
}

// textOf returns a file's clean text, or "" if it is not text.
func textOf(data []byte) string {
	text, err := workspace.Decode(data)
	if err != nil {
		return ""
	}
	return text.String()
}
