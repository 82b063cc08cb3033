package history

import (
	"bytes"
	"slices"
	"strings"
)

// Hidden text is searched up to these sizes. Small files have room of their own, so
// that a folder of data cannot crowd out a file of keys.
const (
	smallFile = 64 << 10
	roomEach  = 8 << 20 // for all small files, and again for all large ones
)

// secrets is what the hidden files hold, and have held.
type secrets struct {
	blobs      map[string]bool // the IDs of their versions
	incomplete bool            // not all could be looked at, so nothing may be shown

	lines       map[string]bool    // without their indents
	values      map[string]setting // by the value
	lengths     map[string][]int   // of the values, by their first shortCredential bytes
	credentials map[string]bool    // the plain names of settings such as API_KEY
	variables   map[string]bool    // the names that lines such as NAME=value set

	all                searchable // each line once
	smallUsed, bigUsed int
}

func newSecrets() *secrets {
	return &secrets{
		blobs: map[string]bool{}, lines: map[string]bool{}, values: map[string]setting{}, lengths: map[string][]int{},
		credentials: map[string]bool{}, variables: map[string]bool{},
	}
}

// takeRoom sets room aside for a file of this size, and reports whether there was enough.
func (s *secrets) takeRoom(size int) bool {
	used := &s.bigUsed
	if size <= smallFile {
		used = &s.smallUsed
	}
	if *used+size > roomEach {
		return false
	}
	*used += size
	return true
}

// addStored takes in a version of a hidden file. If there is no room for its text, only
// its ID is kept, so that whole copies of it are still known.
func (s *secrets) addStored(n node) {
	if s.blobs[n.id] {
		return
	}
	data := n.store.read(n.id).data
	if data != nil && s.takeRoom(len(data)) {
		s.add(data, n.id)
	} else {
		s.blobs[n.id] = true
	}
}

// add takes in the bytes of a hidden file. It passes over an empty one, or every empty
// file would count as its copy.
func (s *secrets) add(data []byte, ids ...string) {
	if len(bytes.TrimSpace(data)) == 0 {
		return
	}
	for _, id := range ids {
		s.blobs[id] = true
	}
	for line := range strings.Lines(textOf(data)) {
		line = strings.TrimSpace(line)
		if line == "" || s.lines[line] {
			continue
		}
		s.lines[line] = true
		s.all.text = append(append(s.all.text, line...), '\n')
		if len(data) <= smallFile { // a larger one is data, and slow to read as settings
			s.addSettings(line)
		}
	}
}

func (s *secrets) addSettings(line string) {
	for _, set := range settingsIn(line) {
		if set.isVariable {
			s.variables[set.name] = true
		}
		if set.isCredential() {
			s.credentials[plainName(set.name)] = true
		}
		if set.isWorthHiding() {
			s.addValue(set)
		}
	}
}

func (s *secrets) addValue(set setting) {
	if !s.values[set.value].isCredential() {
		s.values[set.value] = set
	}
	start := set.value[:shortCredential]
	if !slices.Contains(s.lengths[start], len(set.value)) {
		s.lengths[start] = append(s.lengths[start], len(set.value))
	}
}

// holdsMostOf reports whether half of a file's text or more is in hidden files, which
// is how git tells a rename too.
func (s *secrets) holdsMostOf(n node) bool {
	var all, hidden int
	for line := range strings.Lines(textOf(n.store.read(n.id).data)) {
		line = strings.TrimSpace(line)
		all += len(line)
		if s.lines[line] {
			hidden += len(line)
		}
	}
	return hidden > 0 && 2*hidden >= all
}

// mask returns text with each line that holds hidden text, or lies in a private key, replaced.
func (s *secrets) mask(text string, today visibleText, replace func(line string) string) string {
	var out strings.Builder
	inKey := false
	for whole := range strings.Lines(text) {
		line := strings.TrimSuffix(whole, "\n")
		namesKey := strings.Contains(line, "PRIVATE KEY-----")
		if namesKey && strings.Contains(line, "-----BEGIN ") {
			inKey = true
		}
		isKeyText := inKey && hasKeyText(line)
		if isKeyText || s.isIn(line, today) {
			whole = replace(line) + whole[len(line):]
		}
		if namesKey && strings.Contains(line, "-----END ") {
			inKey = false
		}
		out.WriteString(whole)
	}
	return out.String()
}

// isIn reports whether a line of an old file holds text from a hidden file. Text that
// the same file shows today does not count, as a visible file and a hidden one may well
// share a name or an address.
func (s *secrets) isIn(line string, today visibleText) bool {
	if len(s.lines) == 0 {
		return false
	}
	if s.holdsValue(line, today) {
		return true
	}
	if today.hasLine(line) {
		return false
	}
	line = strings.TrimSpace(line)
	if len(line) >= longText && s.lines[line] {
		return true
	}
	isHidden := func(text string) bool {
		if s.variables[text] {
			return false // code must name a variable to read it, so the name is no secret
		}
		return s.all.has(text) && !today.has(text)
	}
	for _, set := range settingsIn(line) {
		if !set.isCredential() || !set.isWorthHiding() {
			continue
		}
		// A key that is moved is often replaced too, and the old one may still be valid.
		wasMoved := s.credentials[plainName(set.name)] && !today.has(set.value)
		if wasMoved || isHidden(set.value) {
			return true
		}
	}
	for _, text := range quotedIn(line) {
		isWholeLine := len(text) >= shortText && s.lines[text]
		isDistinctive := isWholeLine || isUnusual(text)
		if isDistinctive && isHidden(text) {
			return true
		}
	}
	return slices.ContainsFunc(wordsIn(line), func(word string) bool { return looksLikeKey(word) && isHidden(word) })
}

// holdsValue reports whether a line has the value of one of the hidden files' settings.
func (s *secrets) holdsValue(line string, today visibleText) bool {
	for at := 0; at+shortCredential <= len(line); at++ {
		for _, length := range s.lengths[line[at:at+shortCredential]] {
			set, found := s.values[line[at:min(at+length, len(line))]]
			if !found || isPartOfWord(line, at, len(set.value)) {
				continue
			}
			// A key is withheld even if the user has yet to take it out of today's file.
			isKey := set.isCredential() && looksLikeKey(set.value)
			if isKey || !today.has(set.value) {
				return true
			}
		}
	}
	return false
}
