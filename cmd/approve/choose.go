package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"countersign/cmd/approve/internal/review"
	"countersign/internal/cli"
	"countersign/proposal"
)

// A source says where a proposal is: in a file, or else in the pending store.
type source struct {
	id   string // the whole ID; for a file, the ID that it must have, or "" if that is not known
	file string // absolute
}

func checkID(arg string) error {
	if _, ok := cli.IDPrefix(arg); arg != "" && !ok {
		return usage("%q is not an ID, which has at least %d hex digits", arg, cli.MinID)
	}
	return nil
}

// named returns the source that an argument names. Hex digits alone always mean an
// ID, so that no file can stand in for one.
func (r *runner) named(arg string) (source, error) {
	prefix, ok := cli.IDPrefix(arg)
	if !ok {
		if info, err := os.Stat(arg); err != nil || info.IsDir() {
			return source{}, usage("%q is not a command, a file or an ID of at least %d hex digits", arg, cli.MinID)
		}
		file, err := filepath.Abs(arg)
		return source{file: file}, err
	}
	ids, err := r.store.IDs(prefix)
	if err == nil && len(ids) == 0 {
		return source{}, r.notPendingError(prefix)
	}
	return r.solePending(ids, err)
}

// notPendingError returns the error for an ID that is not pending.
func (r *runner) notPendingError(id string) error {
	seen, _ := review.Load(r.state)
	previewed := slices.ContainsFunc(seen.Previews, func(p review.Preview) bool { return strings.HasPrefix(p.ID, id) })
	pending, err := r.store.IDs("")
	nothingPending := err == nil && len(pending) == 0
	if nothingPending && !previewed {
		return errNoPending
	}
	return refusal(fmt.Errorf("proposal %s is not pending: it was replaced, applied or rejected, or never made", proposal.ShortID(id)),
		"see what is pending with: "+r.command("list"))
}

// solePending returns the only one of ids, or an error if there are none or several.
// It takes both results of Store.IDs.
func (r *runner) solePending(ids []string, err error) (source, error) {
	switch {
	case err != nil:
		return source{}, err
	case len(ids) == 0:
		return source{}, errNoPending
	case len(ids) == 1:
		return source{id: ids[0]}, nil
	}
	lines := []string{fmt.Sprintf("%d pending proposals could be meant:", len(ids))}
	for _, entry := range r.entries(ids) {
		lines = append(lines, entry.line())
	}
	return source{}, refusal(errors.New(strings.Join(lines, "\n")), "name one by its ID")
}

// sourceToShow returns what a preview is to show: without an argument, the newest.
func (r *runner) sourceToShow(arg string) (source, error) {
	if arg != "" {
		return r.named(arg)
	}
	ids, err := r.store.IDs("")
	if len(ids) > 1 {
		r.Notice(fmt.Sprintf("this is the newest of %d pending proposals; see all with: %s", len(ids), r.command("list")))
	}
	return r.solePending(ids[max(len(ids)-1, 0):], err)
}

// sourceToDecide returns what --approve or reject refers to: without an argument, the
// one last previewed, or else the only pending one.
func (r *runner) sourceToDecide(arg string) (source, error) {
	if arg != "" {
		return r.named(arg)
	}
	// Another approve may be deciding just now. It updates the record of previews first
	// and the store second, so they are read here in the opposite order.
	ids, idsErr := r.store.IDs("")
	seen, err := review.Load(r.state)
	if err != nil {
		return source{}, r.previewAgain(err, source{})
	}
	if last, ok := seen.Last(); ok {
		return source{last.ID, last.File}, nil
	}
	if len(ids) == 1 && slices.Contains(seen.Passed, ids[0]) {
		return source{}, r.previewAgain(fmt.Errorf("the proposal last previewed was already applied or rejected, and %s is another", proposal.ShortID(ids[0])), source{id: ids[0]})
	}
	return r.solePending(ids, idsErr)
}

func (r *runner) previewAgain(err error, src source) error {
	return refusal(err, "preview it with: "+r.command(src.args()...))
}

// args returns the arguments that name src.
func (src source) args() []string {
	switch {
	case src.file != "":
		return []string{src.file}
	case src.id != "":
		return []string{proposal.ShortID(src.id)}
	}
	return nil
}
