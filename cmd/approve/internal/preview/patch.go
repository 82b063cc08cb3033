package preview

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"countersign/cmd/approve/internal/apply"
	"countersign/internal/diff"
	"countersign/proposal"
)

// Patch writes the byte-exact diff that git apply takes. It is not for a
// terminal.
//
// It writes the "diff --git" header only for an empty file, which has no other form.
// In a sub-folder of a repository, git apply silently skips files that have that
// header.
func Patch(w io.Writer, files []apply.File) error {
	out := bufio.NewWriter(w)
	// Empty files come last, or git would join the next file's names to their header.
	var empty strings.Builder
	for _, f := range files {
		f, err := f.Loaded()
		if err != nil {
			return err
		}
		if len(f.Before)+len(f.After) == 0 {
			empty.WriteString(emptyFile(f))
			continue
		}
		from, to := names(f, gitQuote)
		fmt.Fprintf(out, "--- %s\n+++ %s\n", from, to)
		diff.WriteHunks(out, asString(f.Before), asString(f.After))
	}
	fmt.Fprint(out, empty.String())
	return out.Flush()
}

func emptyFile(f apply.File) string {
	what := "new"
	if f.Action == proposal.ActionDelete {
		what = "deleted"
	}
	mode := "100644"
	if f.Mode&0o100 != 0 {
		mode = "100755"
	}
	return fmt.Sprintf("diff --git %s %s\n%s file mode %s\n", gitQuote("a/"+f.Path), gitQuote("b/"+f.Path), what, mode)
}

func names(f apply.File, spell func(string) string) (from, to string) {
	from, to = spell("a/"+f.Path), spell("b/"+f.Path)
	switch f.Action {
	case proposal.ActionCreate:
		return "/dev/null", to
	case proposal.ActionDelete:
		return from, "/dev/null"
	}
	return from, to
}

// gitQuote spells a name as a C string if it has anything but plain ASCII.
func gitQuote(name string) string {
	var out strings.Builder
	for _, c := range []byte(name) {
		unprintable := c < ' ' || c > '~'
		special := c == '"' || c == '\\'
		if unprintable || special {
			fmt.Fprintf(&out, `\%03o`, c)
		} else {
			out.WriteByte(c)
		}
	}
	if out.Len() == len(name) && !strings.Contains(name, " ") {
		return name
	}
	return `"` + out.String() + `"`
}
