package main

import (
	"bytes"
	"fmt"

	"countersign/cmd/approve/internal/apply"
	"countersign/cmd/approve/internal/preview"
	"countersign/cmd/approve/internal/review"
	"countersign/internal/audit"
	"countersign/internal/cli"
	"countersign/internal/config"
	"countersign/internal/safetext"
	"countersign/proposal"
	"countersign/workspace"
)

// A showing is a verified proposal, ready to be printed once the lock is free.
type showing struct {
	*verified
	view  *preview.Preview
	patch bytes.Buffer // in place of view, for --patch into a pipe or a file
}

func (r *runner) preview(arg string) error {
	s, err := r.prepare(arg)
	switch {
	case err != nil:
		return err
	case s.view == nil:
		_, err = s.patch.WriteTo(r.Out)
		return err
	case r.c.Bool("patch"):
		return s.view.DrawDiff(r.screen())
	case r.c.Bool("json"):
		return r.printJSON(s.view.Summary())
	}
	if err := r.draw(s); err != nil {
		return err
	}
	if s.shown.File == "" {
		arg = proposal.ShortID(s.shown.ID)
	}
	_, err = fmt.Fprintf(r.Out, "%s\n  %s\n", sayPreview, safetext.Line(r.command(arg, "--approve")))
	return err
}

// draw shows the whole preview. For a pending proposal that had no trial, it adds the
// command that gives it one.
func (r *runner) draw(s *showing) error {
	if err := s.view.Draw(r.screen()); err != nil {
		return err
	}
	if s.proposal.Trial.Verdict != proposal.NotTested || s.shown.File != "" {
		return nil
	}
	_, err := fmt.Fprintf(r.Out, "It has not been tried. Try it with: %s\n", r.tryCommand(proposal.ShortID(s.shown.ID)))
	return err
}

func (r *runner) tryCommand(arg string) string {
	return safetext.Line(cli.Command(r.c, "agent", "try", arg))
}

// prepare verifies what is to be shown, and records it as previewed.
func (r *runner) prepare(arg string) (*showing, error) {
	s := &showing{}
	err := r.locked(func(*apply.Writer) error {
		src, err := r.sourceToShow(arg)
		if err != nil {
			return err
		}
		return r.withWorkspace(func(ws *workspace.Workspace, cfg *config.Config) error {
			if s.verified, err = r.verify(src, ws, cfg); err != nil {
				return err
			}
			if err := r.layOut(s, ws); err != nil {
				return err
			}
			if err := r.c.Err(); err != nil {
				return err
			}
			seen, _ := review.Load(r.state) // an unreadable record is replaced
			seen.Show(s.shown)
			if err := seen.Save(r.state); err != nil {
				return fmt.Errorf("cannot record the preview: %w", err)
			}
			r.record(audit.About("previewed", s.proposal))
			return nil
		})
	})
	return s, err
}

func (r *runner) layOut(s *showing, ws *workspace.Workspace) (err error) {
	if r.c.Bool("patch") && !cli.IsTerminal(r.Out) {
		return preview.Patch(&s.patch, s.files)
	}
	drifted := false
	if !r.c.Bool("patch") {
		drifted = r.drifted(s.verified, ws)
		s.shown.AsTried = !drifted
	}
	s.view, err = preview.New(s.shown.ID, s.proposal, s.files, drifted)
	return err
}
