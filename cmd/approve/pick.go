package main

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"countersign/cmd/approve/internal/preview"
	"countersign/proposal"
)

const pickHelp = `y  take this hunk
n  leave it out
a  take it, and the rest of this file
d  leave it out, and the rest of this file
q  leave it out, and all that follows`

// pick asks about each hunk, and returns the ID of the part that is taken. It returns
// "" if that is nothing, or everything.
func (r *runner) pick(in *bufio.Reader, s *showing) (string, error) {
	all := s.view.Pieces()
	taken, err := r.askOfEach(in, s.view, all)
	switch {
	case err != nil:
		return "", err
	case len(taken) == 0:
		_, err := fmt.Fprintf(r.Out, "Nothing was taken, so this is still the whole of %s.\n", proposal.ShortID(s.shown.ID))
		return "", err
	case len(taken) == len(all):
		_, err := fmt.Fprintf(r.Out, "That is the whole of %s.\n", proposal.ShortID(s.shown.ID))
		return "", err
	}
	src := source{s.shown.ID, s.shown.File}
	return r.storePart(func() (source, error) { return src, nil }, func(now *verified) ([]preview.Piece, error) {
		if err := s.shown.Same(now.shown); err != nil {
			return nil, r.previewAgain(err, src)
		}
		return taken, nil
	})
}

func (r *runner) askOfEach(in *bufio.Reader, view *preview.Preview, all []preview.Piece) (taken []preview.Piece, err error) {
	answer := ""
	for i, piece := range all {
		coversRestOfFile := answer == "a" || answer == "d"
		answered := coversRestOfFile && all[i-1].Path == piece.Path
		if !answered {
			if err := view.DrawPiece(r.screen(), piece); err != nil {
				return nil, err
			}
			if answer, err = r.askOfOne(in, fmt.Sprintf("(%d/%d) Take this hunk? [y/n/a/d/q/?] ", i+1, len(all))); err != nil {
				return nil, err
			}
		}
		switch answer {
		case "y", "a":
			taken = append(taken, piece)
		case "q":
			return taken, nil
		}
	}
	return taken, nil
}

func (r *runner) askOfOne(in *bufio.Reader, question string) (string, error) {
	for {
		answer, err := r.prompt(in, question)
		answer = strings.ToLower(answer)
		if err != nil {
			return "", err
		}
		if slices.Contains([]string{"y", "yes", "n", "no", "a", "d", "q"}, answer) {
			return answer[:1], nil
		}
		fmt.Fprintln(r.Out, pickHelp)
	}
}
