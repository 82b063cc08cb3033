package locate

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// words yields whatever in text could be a name.
func words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool {
		if r < utf8.RuneSelf { // most of a search's time is spent here
			return !isASCIINamePart(r)
		}
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

func isASCIINamePart(r rune) bool {
	switch {
	case 'a' <= r && r <= 'z':
		return true
	case 'A' <= r && r <= 'Z':
		return true
	case '0' <= r && r <= '9':
		return true
	}
	return r == '_' || r == '$'
}

func wordSet(text string) map[string]bool {
	set := map[string]bool{}
	for word := range words(text) {
		set[word] = true
	}
	return set
}

// nameParts splits text into lower-case words, names taken apart. It leaves out very short words.
func nameParts(text string) (parts []string) {
	const shortest = 3
	var part []rune
	previous := ' '
	for _, r := range text + " " {
		startsHump := unicode.IsUpper(r) && unicode.IsLower(previous)
		if !unicode.IsLetter(r) || startsHump {
			if len(part) >= shortest {
				parts = append(parts, string(part))
			}
			part = part[:0]
		}
		previous = r
		if unicode.IsLetter(r) {
			part = append(part, unicode.ToLower(r))
		}
	}
	return parts
}

// stems returns the beginnings of the nameParts of text, so that "test_parsing_dates" and
// "parseDate" come out alike.
func stems(text string) map[string]bool {
	const longest = 4
	set := map[string]bool{}
	for _, part := range nameParts(text) {
		letters := []rune(part)
		set[string(letters[:min(len(letters), longest)])] = true
	}
	delete(set, "test")
	return set
}

// overlap returns the share of name's stems that are among these.
func overlap(name string, among map[string]bool) float64 {
	own := stems(name)
	shared := 0
	for stem := range own {
		if among[stem] {
			shared++
		}
	}
	return float64(shared) / float64(max(len(own), 1))
}
