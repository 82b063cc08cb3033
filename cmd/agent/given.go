package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/refit"
	"countersign/internal/cli"
	"countersign/proposal"
)

// A givenPatch is a patch that the user has named: a proposal, or else a diff.
type givenPatch struct {
	proposal *proposal.Proposal
	folder   string // the folder of the workspace at which the proposal's paths start
	diff     refit.Diff
	name     string // the name of a diff's file
}

// findGiven returns nil if a word is neither an ID nor a file.
func (r refitter) findGiven(ctx context.Context, word string) (*givenPatch, error) {
	const surelyID = 8 // digits; a shorter word may be English, as "face" is
	if prefix, isID := cli.IDPrefix(word); isID {
		g, err := r.findStored(prefix)
		if g != nil || err != nil {
			return g, err
		}
		if _, err := os.Stat(word); err != nil && len(word) >= surelyID {
			return nil, &cli.Exit{Code: cli.Refused, Err: fmt.Errorf("no stored proposal starts with %s", word), Hint: "see what is pending with: " + cli.Command(r.flags, "approve", "list")}
		}
	}
	if word == "-" {
		return readGiven(ctx, "standard input", r.streams.In)
	}
	if info, err := os.Stat(word); err != nil || info.IsDir() {
		if isPatchName(word) {
			return nil, &cli.Exit{Code: cli.Usage, Err: fmt.Errorf("there is no file %s", word), Hint: "name it from the folder that you are in"}
		}
		return nil, nil
	}
	file, err := os.Open(word)
	if err != nil {
		return nil, usage(err)
	}
	defer file.Close()
	return readGiven(ctx, filepath.Base(word), file)
}

// isPatchName reports whether a word can only be meant as a patch's file.
func isPatchName(word string) bool {
	return slices.Contains([]string{".diff", ".patch", ".json"}, filepath.Ext(word)) && !strings.Contains(word, " ")
}

// findStored looks among the pending proposals, and then among those that were applied or undone.
func (r refitter) findStored(prefix string) (*givenPatch, error) {
	for _, place := range r.places {
		for _, dir := range []string{place.State.Pending(), place.State.Applied()} {
			store := proposal.NewStore(dir)
			ids, err := store.IDs(prefix)
			switch {
			case err != nil:
				return nil, err
			case len(ids) > 1:
				return nil, &cli.Exit{Code: cli.Refused, Err: fmt.Errorf("%d proposals start with %s", len(ids), prefix), Hint: "give more of the ID"}
			case len(ids) == 0:
				continue
			}
			p, err := store.Get(ids[0])
			if err != nil {
				return nil, &cli.Exit{Code: cli.Refused, Err: err, Hint: "drop it with: " + cli.Command(r.flags, "approve", "reject", prefix)}
			}
			folder, err := filepath.Rel(r.places[0].Dir, place.Dir)
			return &givenPatch{proposal: p, folder: filepath.ToSlash(folder)}, err
		}
	}
	return nil, nil
}

// readUpTo gives up when the context ends, since a pipe may stay open for ever.
func readUpTo(ctx context.Context, in io.Reader, limit int64) ([]byte, error) {
	var data bytes.Buffer
	done := make(chan error, 1)
	go func() {
		_, err := data.ReadFrom(io.LimitReader(in, limit))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		return data.Bytes(), err
	}
}

func readGiven(ctx context.Context, name string, in io.Reader) (g *givenPatch, err error) {
	// Windows' own shell saves what a program prints as UTF-16, with a mark. Any other bytes are the files' own.
	data, err := readUpTo(ctx, transform.NewReader(in, unicode.BOMOverride(transform.Nop)), proposal.MaxSize+1)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	g = &givenPatch{name: name}
	hint := `give a unified diff, as "git diff" and "approve --patch" print it, or the file of "approve export"`
	switch {
	case len(data) > proposal.MaxSize:
		err = fmt.Errorf("it is over the limit of %d MiB", proposal.MaxSize>>20)
	case bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")):
		g.proposal, err = proposal.Parse(data)
	default:
		g.diff, err = refit.ReadDiff(string(data))
	}
	if err != nil {
		return nil, &cli.Exit{Code: cli.Refused, Err: fmt.Errorf("%s: %s", name, advice.Cause(err)), Hint: nextStep(err, hint)}
	}
	return g, nil
}
