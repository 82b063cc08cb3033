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

// namedPart files the part that --only names, and returns its ID.
func (r *runner) namedPart(arg string) (string, error) {
	choose := func() (source, error) { return r.toShow(arg) }
	return r.filePart(choose, func(v *verified) (pieces []preview.Piece, err error) {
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

// pieceNamed reads PATH or PATH:N. A file's own name may end as a number does.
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

// filePart makes a pending proposal of some pieces of another, which stays as it is.
func (r *runner) filePart(choose func() (source, error), pick func(*verified) ([]preview.Piece, error)) (id string, err error) {
	err = r.locked(func(*apply.Writer) error {
		src, err := choose()
		if err != nil {
			return err
		}
		return r.withView(func(ws *workspace.Workspace, cfg *config.Config) error {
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

// partOf keeps the goal, so that the part can be tried on it, and nothing that the trial showed.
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
		whole.After, whole.Edits = proposal.Hash(after), edits.Between(f.Before, after)
	}
	return whole, err
}
