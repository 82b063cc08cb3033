package patch

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// A Diff is a unified diff that a person or another tool wrote.
type Diff struct {
	Reason string // what stands above it, such as a commit's message
	files  []*gitdiff.File
	// olderName has the name after each "---", by the one after its "+++". The reader
	// keeps only one of them, and the other may be the file's own.
	olderName map[string]string
}

// IsBare reports whether the diff is as "approve --patch" prints one: with no text above
// it, and none of git's headers for a file that has lines.
func (d Diff) IsBare() bool {
	return d.Reason == "" && !slices.ContainsFunc(d.files, func(f *gitdiff.File) bool { return f.OldOIDPrefix != "" && f.TextFragments != nil })
}

// ReadDiff accepts what editing by hand does to a diff: counts that are out of date,
// blank lines that have lost their space, a hunk with no change left, and CRLF throughout.
func ReadDiff(text string) (Diff, error) {
	lines := slices.Collect(strings.Lines(terminated(text)))
	if i := slices.IndexFunc(lines, isHunkHeader); i >= 0 && strings.HasSuffix(lines[i], "\r\n") && (i == 0 || strings.HasSuffix(lines[i-1], "\r\n")) {
		lines = slices.Collect(strings.Lines(strings.ReplaceAll(terminated(text), "\r\n", "\n")))
	}
	mended, err := recount(lines)
	if err != nil {
		return Diff{}, err
	}
	files, above, err := gitdiff.Parse(strings.NewReader(mended))
	switch {
	case err != nil:
		return Diff{}, errors.New(strings.TrimPrefix(err.Error(), "gitdiff: "))
	case len(files) == 0:
		return Diff{}, errors.New(`it has no "---" and "+++" lines with a hunk that changes something`)
	}
	return Diff{Reason: reasonIn(above), files: files, olderName: olderNames(lines)}, nil
}

func olderNames(lines []string) map[string]string {
	name := func(line string) string {
		name, _, _ := strings.Cut(strings.TrimRight(line[len("--- "):], "\r\n"), "\t")
		return strings.Trim(name, `"`)
	}
	names := map[string]string{}
	for i := 1; i < len(lines); i++ {
		if strings.HasPrefix(lines[i-1], "--- ") && strings.HasPrefix(lines[i], "+++ ") {
			names[name(lines[i])] = name(lines[i-1])
		}
	}
	return names
}

func reasonIn(above string) string {
	if header, err := gitdiff.ParsePatchHeader(above); err == nil && header.Title != "" {
		return header.Message()
	}
	isNoise := func(line string) bool {
		return slices.ContainsFunc([]string{"diff ", "Index: ", "====", "```", "Only in ", "--- ", "+++ "}, func(start string) bool { return strings.HasPrefix(line, start) })
	}
	return strings.TrimSpace(strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(above)), isNoise), ""))
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@`)

func isHunkHeader(line string) bool { return strings.HasPrefix(line, "@@") }

// recount gives each hunk the header that its lines call for.
func recount(lines []string) (string, error) {
	var out strings.Builder
	for i := 0; i < len(lines); i++ {
		if !isHunkHeader(lines[i]) {
			out.WriteString(lines[i])
			continue
		}
		start, old, now := statedCounts(lines[i])
		rest := lines[i+1:]
		size := statedSize(rest, old, now)
		if size < 0 {
			size = bodySize(rest)
			if after := slices.IndexFunc(rest[size:], func(line string) bool { return !isBlankLine(line) }); after >= 0 && !startsSection(rest[size+after:]) {
				return "", fmt.Errorf(`line %d: a line of a hunk must start with a space, "+" or "-"`, i+size+after+2)
			}
		}
		out.WriteString(counted(start, rest[:size]))
		for i += size; i+1 < len(lines) && isBlankLine(lines[i+1]); {
			i++
		}
	}
	return out.String(), nil
}

// statedCounts returns -1 for the counts of a header that has none.
func statedCounts(header string) (start, old, now int) {
	m := hunkHeader.FindStringSubmatch(header)
	if m == nil {
		return 0, -1, -1
	}
	number := func(digits string) int {
		if n, err := strconv.Atoi(digits); err == nil {
			return n
		}
		return 1
	}
	return number(m[1]), number(m[2]), number(m[3])
}

// statedSize returns how many lines a hunk has if its header is right, or else -1.
func statedSize(rest []string, old, now int) (size int) {
	for ; size < len(rest) && isBodyLine(rest[size]) && (old > 0 || now > 0 || rest[size][0] == '\\'); size++ {
		inOld, inNew := sidesOf(rest[size])
		old, now = old-inOld, now-inNew
	}
	if old != 0 || now != 0 || bodySize(rest[size:]) > 0 {
		return -1
	}
	return size
}

// bodySize goes by the look of the lines. Blank ones at the end are left out.
func bodySize(rest []string) (size int) {
	for i := 0; i < len(rest) && isBodyLine(rest[i]) && !startsSection(rest[i:]); i++ {
		if !isBlankLine(rest[i]) {
			size = i + 1
		}
	}
	return size
}

func isBlankLine(line string) bool { return line == "\n" || line == "\r\n" }

func isBodyLine(line string) bool {
	return isBlankLine(line) || strings.ContainsRune(` +-\`, rune(line[0]))
}

// startsSection reports whether a hunk, a file, a mail's signature or the end of a fence comes next.
func startsSection(rest []string) bool {
	starts := func(i int, prefix string) bool { return i < len(rest) && strings.HasPrefix(rest[i], prefix) }
	isSignature := rest[0] == "-- \n" && len(rest) > 1 && !isBodyLine(rest[1]) && !isHunkHeader(rest[1])
	return starts(0, "--- ") && starts(1, "+++ ") && starts(2, "@@") || isSignature ||
		starts(0, "@@") || starts(0, "diff ") || starts(0, "Index: ") || starts(0, "```")
}

func sidesOf(line string) (inOld, inNew int) {
	switch line[0] {
	case '-':
		return 1, 0
	case '+':
		return 0, 1
	case '\\':
		return 0, 0
	}
	return 1, 1
}

// counted returns a hunk with its header, or nothing if it has no change.
func counted(start int, body []string) string {
	var text strings.Builder
	old, now, changes := 0, 0, false
	for _, line := range body {
		inOld, inNew := sidesOf(line)
		old, now, changes = old+inOld, now+inNew, changes || inOld != inNew
		if isBlankLine(line) {
			text.WriteByte(' ')
		}
		text.WriteString(line)
	}
	if !changes {
		return ""
	}
	return fmt.Sprintf("@@ -%d,%d +%d,%d @@\n%s", start, old, start, now, &text)
}
