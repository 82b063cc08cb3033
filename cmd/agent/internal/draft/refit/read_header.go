package refit

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/hunk"
	"countersign/cmd/agent/internal/draft/linetext"
)

// GitHeaderStart opens the diff of each file in git's form.
const GitHeaderStart = "diff --git "

// A header is the start of a file's diff.
type header struct {
	FileDiff
	// promisesHunks says that the file's text changes, by the header's own account.
	promisesHunks bool
	// For a file that does not exist, diff gives a date in 1970 and svn says "(nonexistent)".
	oldMayBeAbsent, newMayBeAbsent bool
}

// gitHeaderLine matches a line that follows "diff --git", such as "rename from a.x".
// The groups are its key and its value.
var gitHeaderLine = regexp.MustCompile(`^(old mode|new mode|new file mode|deleted file mode|(?:rename|copy) (?:from|to)|rename (?:old|new)|(?:dis)?similarity index|index) (.*)\n`)

// startsGitFile reports whether git's header comes next, or as much of one as is left where
// a diff is cut off.
func startsGitFile(rest []string) bool {
	if !strings.HasPrefix(rest[0], GitHeaderStart) {
		return false
	}
	if len(rest) <= 2 {
		return true
	}
	return gitHeaderLine.MatchString(rest[1]) || spec.Phrases{"--- ", "@@"}.Start(rest[1])
}

func startsPlainFile(rest []string) bool {
	if !startsNames(rest) {
		return false
	}
	return len(rest) == 2 || isHunkHeader(rest[2])
}

func startsNames(rest []string) bool {
	if len(rest) < 2 {
		return false
	}
	return strings.HasPrefix(rest[0], "--- ") && strings.HasPrefix(rest[1], "+++ ")
}

// readFile takes a header and its hunks.
func (r *diffReader) readFile(readHeader func() (header, error)) error {
	h, err := readHeader()
	if err != nil {
		return err
	}
	hasHunks := r.at < len(r.lines) && isHunkHeader(r.lines[r.at])
	// A person may delete a file's hunks and leave its header. But at the end of the diff,
	// or for a new file, such a header means that the diff is cut off.
	endsDiff := r.at >= len(r.lines)-1
	lacksHunks := h.promisesHunks && !hasHunks
	mustHaveHunks := endsDiff || h.Action == CreatesFile
	if lacksHunks && mustHaveHunks {
		return cutOff(fmt.Sprintf("the header of %s has no hunk", cmp.Or(h.newName, h.oldName)), "delete that header")
	}
	if err := r.readHunks(&h.FileDiff); err != nil {
		return err
	}
	// An existing file may be dated 1970 too, so the hunk must also show that a side is absent.
	if h.Action == EditsFile {
		switch {
		case h.oldMayBeAbsent && fillsEmptyFile(h.Hunks):
			h.Action = CreatesFile
		case h.newMayBeAbsent && emptiesFile(h.Hunks):
			h.Action = DeletesFile
		}
	}
	if h.form == plainForm && h.Hunks == nil {
		return nil
	}
	return r.add(h.FileDiff)
}

func cutOff(how, cure string) error {
	return advice.With(errors.New("it is cut off: "+how), "get the whole of it; or, if nothing is missing, %s", cure)
}

func fillsEmptyFile(hunks []hunk.Hunk) bool {
	if len(hunks) != 1 {
		return false
	}
	return hunks[0].Line == 0 && len(hunks[0].Before()) == 0
}

func emptiesFile(hunks []hunk.Hunk) bool {
	if len(hunks) != 1 {
		return false
	}
	return hunks[0].Line <= 1 && len(hunks[0].After()) == 0
}

func (r *diffReader) readPlainHeader() (header, error) {
	var h header
	err := r.readNames(&h)
	return h, err
}

// readNames takes the "---" and "+++" lines.
func (r *diffReader) readNames(h *header) error {
	oldName, oldDate := nameAndDate(r.lines[r.at])
	newName, newDate := nameAndDate(r.lines[r.at+1])
	const null = "/dev/null"
	switch {
	case oldName == "", newName == "", oldName == null && newName == null:
		return r.errorHere("the header names no file")
	case oldName == null:
		h.Action = CreatesFile
		h.newName = newName
	case newName == null:
		h.Action = DeletesFile
		h.oldName = oldName
	default:
		h.oldName, h.newName = oldName, newName
	}
	h.promisesHunks = true
	h.oldMayBeAbsent = meansAbsent(oldDate)
	h.newMayBeAbsent = meansAbsent(newDate)
	r.at += 2
	return nil
}

// A tab sets the date apart, but pasting turns that into spaces.
var dateAfterName = regexp.MustCompile(`\t| +\d{4}-\d\d-\d\d \d\d:\d\d`)

func nameAndDate(line string) (name, date string) {
	name = strings.TrimRight(line[len("--- "):], "\r\n")
	if at := dateAfterName.FindStringIndex(name); at != nil {
		name, date = name[:at[0]], strings.TrimSpace(name[at[0]:])
	}
	return unquotedName(name), date
}

func unquotedName(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}

func meansAbsent(date string) bool {
	for _, layout := range []string{"2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05 -07:00", time.DateTime, time.ANSIC} {
		if t, err := time.Parse(layout, date); err == nil {
			return t.Unix() == 0
		}
	}
	return date == "(nonexistent)"
}

func (r *diffReader) readGitHeader() (header, error) {
	h := header{FileDiff: FileDiff{form: gitForm}}
	pair := strings.TrimSuffix(r.lines[r.at][len(GitHeaderStart):], "\n")
	h.oldName, h.newName = splitNames(pair)
	for r.at++; r.at < len(r.lines); r.at++ {
		m := gitHeaderLine.FindStringSubmatch(r.lines[r.at])
		if m == nil {
			break
		}
		h.take(m[1], m[2])
	}
	name := cmp.Or(h.To, h.newName)
	switch rest := r.lines[r.at:]; {
	case startsNames(rest):
		if err := r.readNames(&h); err != nil {
			return h, err
		}
	case len(rest) > 0 && spec.Phrases{"GIT binary patch", "Binary files "}.Start(rest[0]):
		return h, cannotHold(name + " has a binary patch")
	case h.Action == EditsFile && h.newMode == 0:
		h.promisesHunks = true
	}
	// The new name ends the first line too, which shows whether it is whole.
	hasPaths := h.From != "" && h.To != ""
	endsInNewName := strings.HasSuffix(pair, h.To) || strings.HasSuffix(pair, `"`)
	namesMove := hasPaths && endsInNewName
	switch {
	case h.takesNewName() && !namesMove:
		return h, cutOff(fmt.Sprintf("the header of %s does not say what moves where", name), "correct that header")
	case h.newName == "":
		return h, fmt.Errorf("the header %s names no file", linetext.Quote(GitHeaderStart+pair))
	case !isRegular(h.oldMode), !isRegular(h.newMode):
		return h, cannotHold(name + " is a link or a submodule")
	}
	return h, nil
}

func cannotHold(what string) error {
	return advice.With(errors.New(what+", which a proposal cannot hold"), "take that file out of the patch")
}

// isRegular reports whether a mode is that of a regular file, or is not stated.
func isRegular(mode uint64) bool {
	const kinds, regular = 0o170000, 0o100000
	return mode == 0 || mode&kinds == regular
}

// take notes one line of git's header.
func (h *header) take(key, value string) {
	mode := func(digits string) uint64 {
		mode, _ := strconv.ParseUint(strings.TrimSpace(digits), 8, 32) // git always writes a number
		return mode
	}
	switch key {
	case "old mode":
		h.oldMode = mode(value)
	case "new mode":
		h.newMode = mode(value)
	case "new file mode":
		h.Action = CreatesFile
		h.newMode = mode(value)
	case "deleted file mode":
		h.Action = DeletesFile
		h.oldMode = mode(value)
	case "rename from", "rename old":
		h.Action = RenamesFile
		h.From = unquotedName(value)
	case "copy from":
		h.Action = CopiesFile
		h.From = unquotedName(value)
	case "rename to", "rename new", "copy to":
		h.To = unquotedName(value)
	case "similarity index":
		h.promisesHunks = value != "100%"
	case "dissimilarity index":
		h.isRewrite = true
	case "index":
		blobs, unchangedMode, _ := strings.Cut(value, " ")
		h.oldBlob, h.newBlob, _ = strings.Cut(blobs, "..")
		h.oldMode = cmp.Or(h.oldMode, mode(unchangedMode))
		hasNoLines := func(blob string) bool { return strings.Trim(blob, "0") == "" || isBlobOf(blob, nil) }
		h.promisesHunks = !hasNoLines(h.oldBlob) || !hasNoLines(h.newBlob)
	}
}

// splitNames divides what follows "diff --git". A name may have spaces, so it
// takes the space that leaves the two sides most alike.
func splitNames(pair string) (oldName, newName string) {
	const longest = 16 << 10 // bytes; it bounds the work, and no disk takes such names
	best := -1
	for i := 0; i < min(len(pair), longest); i++ {
		if pair[i] != ' ' {
			continue
		}
		left, right := unquotedName(pair[:i]), unquotedName(pair[i+1:])
		if shared := len(sharedEnd(left, right)); shared > best {
			oldName = left
			newName = right
			best = shared
		}
	}
	return oldName, newName
}
