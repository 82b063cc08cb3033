package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"countersign/cmd/approve/internal/apply"
	"countersign/cmd/approve/internal/patchfile"
	"countersign/cmd/approve/internal/review"
	"countersign/internal/cli"
	"countersign/internal/config"
	"countersign/proposal"
	"countersign/workspace"
)

const (
	hintRefused = "no file was changed; mend that, or ask for a new proposal"
)

// A source is where a proposal is to be had: in a file, or else pending.
type source struct {
	id   string // whole; for a file, the ID that it must have, if that is known
	file string // absolute
}

func needID(arg string) error {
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
		return source{}, r.gone(prefix)
	}
	return r.only(ids, err)
}

// gone is the error for an ID that is not pending.
func (r *runner) gone(id string) error {
	seen, _ := review.Load(r.state)
	previewed := slices.ContainsFunc(seen.Previews, func(p review.Preview) bool { return strings.HasPrefix(p.ID, id) })
	if pending, err := r.store.IDs(""); err == nil && len(pending) == 0 && !previewed {
		return errNoPending
	}
	return refusal(fmt.Errorf("proposal %s is not pending: it was replaced, applied or rejected, or never made", proposal.ShortID(id)),
		"see what is pending with: "+r.command("list"))
}

// only returns the one of the pending ids.
func (r *runner) only(ids []string, err error) (source, error) {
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

// toShow returns what a preview is to show: without an argument, the newest.
func (r *runner) toShow(arg string) (source, error) {
	if arg != "" {
		return r.named(arg)
	}
	ids, err := r.store.IDs("")
	if len(ids) > 1 {
		r.Notice(fmt.Sprintf("this is the newest of %d pending proposals; see all with: %s", len(ids), r.command("list")))
	}
	return r.only(ids[max(len(ids)-1, 0):], err)
}

// toDecide returns what --approve or reject refers to: without an argument, the
// one last previewed, or else the only pending one.
func (r *runner) toDecide(arg string) (source, error) {
	if arg != "" {
		return r.named(arg)
	}
	// A decision updates the record and then the store, so read them the other
	// way round.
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
	return r.only(ids, idsErr)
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

// A verified is a proposal that fits the workspace as it is now.
type verified struct {
	proposal *proposal.Proposal
	files    []apply.File
	shown    review.Preview
}

// withView calls use with the workspace as the config limits it.
func (r *runner) withView(use func(*workspace.Workspace, *config.Config) error) error {
	cfg, err := config.Load(config.UserPath(), r.dir)
	if err != nil {
		return &cli.Exit{Code: cli.Usage, Err: err, Hint: "mend the config, which says what may be patched"}
	}
	ws, err := workspace.Open(r.dir, cfg.Hide...)
	if err != nil {
		return err
	}
	defer ws.Close()
	return use(ws, cfg)
}

// verify loads the proposal of src, and checks it against ws.
func (r *runner) verify(src source, ws *workspace.Workspace, cfg *config.Config) (*verified, error) {
	r.subject = src.id
	p, err := r.load(src, ws)
	if err != nil {
		return nil, err
	}
	if r.tryAs = proposal.ShortID(src.id); src.file != "" {
		r.subject, r.tryAs = p.ID(), ""
	}
	if src.file != "" && p.Proposer != "" { // the flat form names none
		r.tryAs = src.file
	}
	if src.id != "" && src.id != r.subject {
		return nil, r.previewAgain(fmt.Errorf("%s was altered after its preview", src.file), src)
	}
	v := &verified{proposal: p, shown: review.Preview{ID: r.subject, File: src.file}}
	if v.files, err = apply.Verify(ws, p, cfg.Protected); err != nil {
		return nil, refusal(err, hintRefused)
	}
	for _, f := range v.files {
		v.shown.Paths = append(v.shown.Paths, f.Path)
	}
	return v, nil
}

func (r *runner) load(src source, ws *workspace.Workspace) (*proposal.Proposal, error) {
	if src.file == "" {
		return r.pending(src.id)
	}
	f, err := r.openFile(src.file)
	if err != nil {
		return nil, refusal(err, hintRefused)
	}
	defer f.Close()
	p, err := patchfile.Read(f, ws)
	if err != nil {
		return nil, refusal(fmt.Errorf("%s: %w", filepath.Base(src.file), err), hintRefused)
	}
	return p, nil
}

func (r *runner) pending(id string) (*proposal.Proposal, error) {
	p, err := r.store.Get(id)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, r.gone(id)
	case errors.Is(err, proposal.ErrInvalid):
		return nil, refusal(err, "drop it with: "+r.command("reject", proposal.ShortID(id)))
	}
	return p, err
}

// openFile opens a FILE. What a pipe gave is kept, since it is read once for each
// place and can be had only once.
func (r *runner) openFile(file string) (io.ReadCloser, error) {
	if data, ok := r.piped[file]; ok {
		return io.NopCloser(bytes.NewReader(data)), nil
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
		return f, nil
	}
	defer f.Close()
	if r.piped[file], err = io.ReadAll(io.LimitReader(f, patchfile.MaxSize+1)); err != nil {
		return nil, err
	}
	return r.openFile(file)
}
