package refit

import (
	"errors"
	"regexp"
	"strings"

	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/linetext"
)

// An omission is a line with which diff says that a file differs, and not how.
type omission struct {
	line string
	name string // of the file or its folder
}

// omissionLine matches what a diff says in place of a change that it does not show, such as
// "Binary files a and b differ". One group matches, and holds the path; for "Only in", the folder.
var omissionLine = regexp.MustCompile(`^(?:Only in (.+?): .|(?:Binary files|Files|Symbolic links) (.+) and .+ differ\n|File (.+) is a .+ while file |Submodule (.+) [0-9a-f]+\.\.)`)

func (r *diffReader) noteOmission(line string) {
	if m := omissionLine.FindStringSubmatch(line); m != nil {
		r.omissions = append(r.omissions, omission{line, strings.Join(m[1:], "")})
	}
}

// checkOmissions refuses a diff that names a changed file without giving the change.
func (r *diffReader) checkOmissions() error {
	tops := map[string]bool{}
	for _, f := range r.files {
		tops[firstFolder(f.oldName)] = true
		tops[firstFolder(f.newName)] = true
	}
	var quoted []string
	for _, o := range r.omissions {
		// A sentence may start with "Only in" too, but names no folder of the diff.
		namesNoFolder := len(r.files) > 0 && !tops[firstFolder(o.name+"/")]
		isSentence := strings.HasPrefix(o.line, "Only in ") && namesNoFolder
		if !isSentence {
			quoted = append(quoted, linetext.Quote(o.line))
		}
	}
	if quoted == nil {
		return nil
	}
	return advice.With(errors.New("it names changes that it does not hold:\n"+listed(quoted)),
		`"diff -ruN" writes out new and deleted text files; to go without a change, delete its line`)
}
