package refit

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/draft/hunk"
	"countersign/cmd/agent/internal/draft/linetext"
)

// hunkHeader matches "@@ -3,4 +3,5 @@". The groups are the old start, the old count and
// the new count. Either count may be absent.
var hunkHeader = regexp.MustCompile(`^@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@`)

func isHunkHeader(line string) bool { return strings.HasPrefix(line, "@@") }

// lineCounts are how many lines a hunk has on each side.
type lineCounts struct{ before, after int }

func (c *lineCounts) add(line string) {
	if line[0] != '+' && !isNoNewlineMark(line) {
		c.before++
	}
	if line[0] != '-' && !isNoNewlineMark(line) {
		c.after++
	}
}

func (c lineCounts) isShortOf(stated lineCounts) bool {
	neitherIsOver := c.before <= stated.before && c.after <= stated.after
	return neitherIsOver && c != stated
}

// readHunks takes the hunks of one file.
func (r *diffReader) readHunks(f *FileDiff) error {
	for r.at < len(r.lines) && isHunkHeader(r.lines[r.at]) {
		start, stated, isNumbered := statedPlace(r.lines[r.at])
		r.at++
		body, err := r.readBody(stated, isNumbered)
		if err != nil {
			return err
		}
		endsInBody := r.endsInMidLine && r.at == len(r.lines)
		for r.at < len(r.lines) && isBlankLine(r.lines[r.at]) {
			r.at++
		}
		if r.isPastLastHunk() {
			if err := checkWhole(body, stated, endsInBody); err != nil {
				return err
			}
			f.lastLineIsOpen = endsInBody && body[len(body)-1][0] == '+'
		}
		if h := hunkOfBody(body); h.Changes() {
			h.Line = start
			h.IsNumbered = isNumbered
			// A tool gives as many lines below a change as above it, if the file has them.
			lacksLinesBelow := h.HasContextAbove() && !h.HasContextBelow()
			h.EndsFile = isNumbered && lacksLinesBelow
			f.Hunks = append(f.Hunks, h)
		}
	}
	return nil
}

func statedPlace(header string) (start int, counts lineCounts, isNumbered bool) {
	m := hunkHeader.FindStringSubmatch(header)
	if m == nil {
		return 0, lineCounts{}, false
	}
	number := func(digits string) int {
		if n, err := strconv.Atoi(digits); err == nil {
			return n
		}
		return 1
	}
	return number(m[1]), lineCounts{number(m[2]), number(m[3])}, true
}

// readBody takes the lines of a hunk: by its counts if they are right, and else by their look.
func (r *diffReader) readBody(stated lineCounts, isNumbered bool) ([]string, error) {
	rest := r.lines[r.at:]
	size, isCounted := statedSize(rest, stated)
	isCounted = isCounted && isNumbered
	if !isCounted {
		size = bodySize(rest)
	}
	if stray := strayLine(rest[size:], isCounted); stray >= 0 {
		r.at += size + stray
		return nil, r.errorHere(`a line of a hunk must start with a space, "+" or "-"`)
	}
	r.at += size
	return rest[:size], nil
}

// statedSize returns how many lines a hunk has if its header is right.
func statedSize(rest []string, stated lineCounts) (size int, isRight bool) {
	var seen lineCounts
	for size < len(rest) && isBodyLine(rest[size]) {
		if !seen.isShortOf(stated) && !isNoNewlineMark(rest[size]) {
			break
		}
		seen.add(rest[size])
		size++
	}
	return size, seen == stated && bodySize(rest[size:]) == 0
}

// bodySize returns how many lines look like those of a hunk. Blank ones at the end are left out.
func bodySize(rest []string) (size int) {
	for i, line := range rest {
		if !isBodyLine(line) || startsSection(rest[i:]) {
			break
		}
		if !isBlankLine(line) {
			size = i + 1
		}
	}
	return size
}

// strayLine returns the first line after a hunk that may belong to it but has lost its sign,
// or -1. Prose may follow a hunk whose counts are right, unless that paragraph has a change in it.
func strayLine(after []string, isCounted bool) int {
	if !isCounted {
		next := slices.IndexFunc(after, func(line string) bool { return !isBlankLine(line) })
		if next >= 0 && startsSection(after[next:]) {
			return -1
		}
		return next
	}
	for i, line := range after {
		if isBlankLine(line) || startsSection(after[i:]) {
			break
		}
		if isChange(line) {
			return 0
		}
	}
	return -1
}

func (r *diffReader) isPastLastHunk() bool {
	for i := r.at; i < len(r.lines); i++ {
		if rest := r.lines[i:]; isHunkHeader(rest[0]) || startsGitFile(rest) {
			return false
		}
	}
	return true
}

// checkWhole refuses the last hunk of a diff that is cut off. Counts that are too
// large do not show that alone, since they stay when a person deletes a line.
func checkWhole(body []string, stated lineCounts, endsInMidLine bool) error {
	if len(body) == 0 {
		return cutOff("its last hunk has no lines", "delete that hunk's header")
	}
	var seen lineCounts
	last := body[0]
	for _, line := range body {
		seen.add(line)
		if !isNoNewlineMark(line) {
			last = line
		}
	}
	stopsAbruptly := endsInMidLine || isChange(last)
	if seen.isShortOf(stated) && stopsAbruptly {
		return cutOff("its last hunk has fewer lines than its header says, and stops at "+linetext.Quote(last), `make that header a bare "@@"`)
	}
	return nil
}

func isBlankLine(line string) bool { return line == "\n" || line == "\r\n" }

func isChange(line string) bool { return line[0] == '+' || line[0] == '-' }

func isBodyLine(line string) bool {
	return isBlankLine(line) || strings.ContainsRune(` +-\`, rune(line[0]))
}

// startsSection reports whether what comes next is surely no line of a hunk.
func startsSection(rest []string) bool {
	if isBodyLine(rest[0]) {
		return startsPlainFile(rest) || startsSignature(rest)
	}
	starts := spec.Phrases{"@@", "diff ", "Index: ", "```", "base-commit: ", "Common subdirectories: "}
	if starts.Start(rest[0]) {
		return true
	}
	return commitStart.MatchString(rest[0]) || omissionLine.MatchString(rest[0])
}

// startsSignature tells the end of a mail from a hunk that removes a dash.
func startsSignature(rest []string) bool {
	isMark := rest[0] == "-- \n" || rest[0] == "--\n"
	if !isMark || len(rest) == 1 {
		return false
	}
	return !isBodyLine(rest[1]) && !startsSection(rest[1:])
}

// hunkOfBody makes a hunk of lines that still have their signs.
func hunkOfBody(body []string) hunk.Hunk {
	var h hunk.Hunk
	for i, line := range body {
		text := line[1:]
		if isBlankLine(line) {
			text = line
		}
		if i+1 < len(body) && isNoNewlineMark(body[i+1]) {
			text = strings.TrimSuffix(text, "\n")
		}
		switch {
		case isNoNewlineMark(line):
		case line[0] == '-':
			h.Remove(text)
		case line[0] == '+':
			h.Add(text)
		default:
			h.Keep(text)
		}
	}
	return h
}

// isNoNewlineMark reports whether a line is the "\ No newline at end of file" of a diff.
func isNoNewlineMark(line string) bool { return line[0] == '\\' }
