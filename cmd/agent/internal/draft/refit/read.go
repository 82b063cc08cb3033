package refit

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/linetext"
	"countersign/proposal"
)

// A diffReader goes through the lines of a diff once.
type diffReader struct {
	lines         []string // each with its end
	at            int
	endsInMidLine bool

	files     []FileDiff
	visits    map[string]int // how many diffs each file has so far
	reasons   []string
	omissions []omission

	// These describe the commit that is being read. A diff with no message is one commit.
	above       []string // the text before its first file
	hasMessage  bool     // it starts as a mail does, or an entry of git's log
	commitFiles int
}

// ReadDiff accepts what editing and pasting do to a diff: counts that are out of date,
// blank lines that have lost their space, a hunk with no change left, an indent, and
// CRLF throughout. It refuses a diff that is cut off, or that leaves a change out.
func ReadDiff(text string) (Diff, error) {
	r := &diffReader{lines: diffLines(text), endsInMidLine: linetext.Terminated(text) != text, visits: map[string]int{}}
	for r.at < len(r.lines) {
		if err := r.readNext(); err != nil {
			return Diff{}, err
		}
	}
	if err := r.checkOmissions(); err != nil {
		return Diff{}, err
	}
	if len(r.files) == 0 {
		return Diff{}, errors.New(`it has no "---" and "+++" lines with a hunk that changes something`)
	}
	return Diff{Reason: strings.Join(r.reasons, "\n\n"), Files: r.files}, nil
}

// diffLines splits a diff, and takes off the CRs and the indent that all its lines
// have gained. The first header shows them, since no tool writes either there.
func diffLines(text string) []string {
	lines := linetext.Lines(linetext.Terminated(text))
	first := firstHeader(lines)
	if first < 0 {
		return lines
	}
	if strings.HasSuffix(lines[first], "\r\n") {
		lines = slices.Collect(strings.Lines(linetext.Terminated(strings.ReplaceAll(text, "\r\n", "\n"))))
	}
	margin := linetext.Indent(lines[first])
	for i := first; i < len(lines); i++ {
		lines[i] = strings.TrimPrefix(lines[i], margin)
	}
	return lines
}

// firstHeader returns the first line that starts a file or an envelope, or -1. An
// indented one counts only if there is no other, since a message may quote a diff.
func firstHeader(lines []string) int {
	indented := -1
	for i, line := range lines {
		margin := linetext.Indent(line)
		nextIsNewName := i+1 < len(lines) && strings.HasPrefix(lines[i+1], margin+"+++ ")
		startsNames := strings.HasPrefix(line, margin+"--- ") && nextIsNewName
		startsFile := startsNames || strings.HasPrefix(line, margin+GitHeaderStart)
		switch {
		case !startsFile && !IsEnvelopeStart(line):
		case margin == "":
			return i
		case indented < 0:
			indented = i
		}
	}
	return indented
}

func (r *diffReader) readNext() error {
	switch rest := r.lines[r.at:]; {
	case startsGitFile(rest):
		return r.readFile(r.readGitHeader)
	case startsPlainFile(rest):
		return r.readFile(r.readPlainHeader)
	case strings.HasPrefix(rest[0], EnvelopeStart) && !r.hasMessage:
		return r.readEnvelope()
	}
	return r.readText()
}

// maxVisits bounds the work on a series, since each diff of a file costs a pass over it.
const maxVisits = 200

// add takes the next file. It refuses too many here, before any is opened.
func (r *diffReader) add(f FileDiff) error {
	if r.commitFiles == 0 {
		f.startsCommit = true
		if reason := reasonIn(r.above); reason != "" {
			r.reasons = append(r.reasons, reason)
		}
	}
	r.commitFiles++
	r.files = append(r.files, f)
	name := cmp.Or(f.newName, f.oldName)
	r.visits[name]++
	switch {
	case len(r.visits) > proposal.MaxFiles:
		return advice.With(fmt.Errorf("it changes more files than the limit of %d", proposal.MaxFiles), "split it, and try one part at a time")
	case r.visits[name] > maxVisits:
		return advice.With(fmt.Errorf("it has more diffs of %s than the limit of %d", name, maxVisits), "make one diff of the whole change")
	}
	return nil
}

var (
	commitStart = regexp.MustCompile(`^(From|commit) [0-9a-f]{40}`)
	encodedMail = regexp.MustCompile(`(?i)^Content-Transfer-Encoding: *(quoted-printable|base64)`)
)

// readText takes a line that belongs to no file, unless that would drop a change.
func (r *diffReader) readText() error {
	line := r.lines[r.at]
	isMailHeader := r.commitFiles == 0 && spec.Phrases{"From: ", "Subject: "}.Start(line)
	inMessage := r.hasMessage && r.commitFiles == 0
	switch {
	case commitStart.MatchString(line):
		r.above = nil
		r.hasMessage = true
		r.commitFiles = 0
	case isMailHeader:
		r.hasMessage = true
	case r.commitFiles == 0 && encodedMail.MatchString(line):
		return advice.With(errors.New("the mail is encoded"), `decode it with "git mailinfo MESSAGE PATCH", and try that PATCH`)
	case spec.Phrases{"diff --cc ", "diff --combined "}.Start(line):
		return advice.With(r.errorHere("the diff of a merge cannot be applied"), `make it against one parent, with "git diff"`)
	case inMessage: // A commit's message may say anything.
	case r.hasMessage && line == "---\n":
		return advice.With(r.errorHere("the message above this line has a diff in it"), "indent that diff, or take it out")
	case hunkHeader.MatchString(line), line == "@@\n", isHunkHeader(line) && r.commitFiles > 0:
		return r.errorHere(`the hunk has no "---" and "+++" lines right above it to name its file`)
	default:
		r.noteOmission(line)
	}
	if r.commitFiles == 0 {
		r.above = append(r.above, line)
	}
	r.at++
	return nil
}

func (r *diffReader) errorHere(what string) error { return fmt.Errorf("line %d: %s", r.at+1, what) }

// reasonIn returns the commit's message or the prose in the lines above a diff.
func reasonIn(above []string) string {
	if header, err := gitdiff.ParsePatchHeader(strings.Join(above, "")); err == nil && header.Title != "" {
		return header.Message()
	}
	noise := spec.Phrases{"diff ", "Index: ", "====", "```", "Common subdirectories: ", "--- ", "+++ ", "apply_patch"}
	return strings.TrimSpace(strings.Join(slices.DeleteFunc(slices.Clone(above), noise.Start), ""))
}
