package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"countersign/cmd/approve/internal/apply"
	"countersign/cmd/approve/internal/patchfile"
	"countersign/cmd/approve/internal/review"
	"countersign/internal/cli"
	"countersign/internal/config"
	"countersign/proposal"
	"countersign/workspace"
)

const hintRefused = "no file was changed; mend that, or ask for a new proposal"

// A verified is a proposal that fits the workspace as it is now.
type verified struct {
	proposal *proposal.Proposal
	files    []apply.File
	shown    review.Preview
}

// withWorkspace calls use with the workspace as the config limits it.
func (r *runner) withWorkspace(use func(*workspace.Workspace, *config.Config) error) error {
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
	if src.file == "" {
		r.tryAs = proposal.ShortID(src.id)
	} else {
		r.subject = p.ID()
		r.tryAs = src.file
		if p.Proposer == "" { // the flat form has no proposer, and "agent try" cannot read it
			r.tryAs = ""
		}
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
		return nil, r.notPendingError(id)
	case errors.Is(err, proposal.ErrInvalid):
		return nil, refusal(err, "drop it with: "+r.command("reject", proposal.ShortID(id)))
	}
	return p, err
}

// openFile opens the FILE argument. A pipe can be read only once, but FILE is read for
// each place, so what a pipe gave is kept.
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
