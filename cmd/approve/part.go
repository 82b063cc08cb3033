package main

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/approve/internal/apply"
	"countersign/cmd/approve/internal/preview"
	"countersign/internal/audit"
	"countersign/internal/cli"
	"countersign/internal/config"
	"countersign/internal/edits"
	"countersign/internal/pathkind"
	"countersign/internal/phrase"
	"countersign/proposal"
	"countersign/workspace"
)

// storeNamedPart files the part that --only names, and returns its ID.
func (r *runner) storeNamedPart(arg string) (string, error) {
	choose := func() (source, error) { return r.sourceToShow(arg) }
	return r.storePart(choose, func(v *verified) (pieces []preview.Piece, err error) {
		for _, name := range r.c.StringSlice("only") {
			piece, err := pieceNamed(name, v.shown.Paths)
			if err != nil {
				hint := "the files of proposal " + proposal.ShortID(v.shown.ID) + " are: " + strings.Join(v.shown.Paths, ", ")
				return nil, &cli.Exit{Code: cli.Usage, Err: err, Hint: hint}
			}
			pieces = append(pieces, piece)
		}
		return pieces, nil
	})
}

// pieceNamed reads PATH or PATH:N. It tries the whole name as a path first, since a
// file's own name may end in a colon and a number.
func pieceNamed(name string, paths []string) (preview.Piece, error) {
	clean := path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if slices.Contains(paths, clean) {
		return preview.Piece{Path: clean}, nil
	}
	colon := strings.LastIndexByte(clean, ':')
	if colon < 0 || !slices.Contains(paths, clean[:colon]) {
		return preview.Piece{}, fmt.Errorf("--only %q names no file of the proposal", name)
	}
	number, err := strconv.Atoi(clean[colon+1:])
	if err != nil || number < 1 {
		return preview.Piece{}, fmt.Errorf("--only %q: a hunk is one number, from 1; repeat --only for more", name)
	}
	return preview.Piece{Path: clean[:colon], Hunk: number}, nil
}

// storePart makes a pending proposal of some pieces of another, which stays as it is.
func (r *runner) storePart(choose func() (source, error), pick func(*verified) ([]preview.Piece, error)) (id string, err error) {
	err = r.locked(func(*apply.Writer) error {
		src, err := choose()
		if err != nil {
			return err
		}
		return r.withWorkspace(func(ws *workspace.Workspace, cfg *config.Config) error {
			whole, err := r.verify(src, ws, cfg)
			if err != nil {
				return err
			}
			pieces, err := pick(whole)
			if err != nil {
				return err
			}
			part, err := partOf(whole, pieces)
			if err != nil {
				return usage("%w", err)
			}
			if id, err = r.store.Put(part); err != nil {
				return fmt.Errorf("cannot store the part: %w", err)
			}
			r.record(audit.About("proposed", part))
			return nil
		})
	})
	return id, err
}

// partOf returns a proposal of these pieces of whole. It keeps the goal, so that the
// part can be tried on it. It keeps no result, since the trial was of the whole.
func partOf(whole *verified, pieces []preview.Piece) (*proposal.Proposal, error) {
	p := whole.proposal
	part := &proposal.Proposal{
		Rationale: p.Rationale, Proposer: p.Proposer, Notes: p.Notes,
		Trial: proposal.Trial{Verdict: proposal.NotTested, Goal: p.Trial.Goal, Reason: "it is a part of proposal " + proposal.ShortID(whole.shown.ID)},
	}
	for i, f := range whole.files {
		var hunks []int
		for _, piece := range pieces {
			if piece.Path == f.Path {
				hunks = append(hunks, piece.Hunk)
			}
		}
		if hunks == nil {
			continue
		}
		change, err := changeOf(p.Changes[i], f, hunks)
		if err != nil {
			return nil, err
		}
		part.Changes = append(part.Changes, change)
	}
	// If no file is named as a test is, the test lies inside a source file.
	isTest := func(c proposal.Change) bool { return pathkind.IsTest(c.Path) }
	mayHoldTest := slices.ContainsFunc(part.Changes, isTest) || !slices.ContainsFunc(p.Changes, isTest)
	if mayHoldTest && slices.Contains(p.Trial.Caveats, phrase.ModelsTest) {
		part.Trial.Caveats = []string{phrase.ModelsTest}
	}
	return part, nil
}

// changeOf returns the change with only these hunks. Hunk 0 is the whole file.
func changeOf(whole proposal.Change, f apply.File, hunks []int) (proposal.Change, error) {
	if slices.Contains(hunks, 0) {
		return whole, nil
	}
	f, err := f.Loaded()
	if err != nil {
		return whole, err
	}
	after, err := preview.WithHunks(f, hunks)
	if err == nil && whole.Action == proposal.ActionEdit {
		whole.After = proposal.Hash(after)
		whole.Edits = edits.Between(f.Before, after)
	}
	return whole, err
}
