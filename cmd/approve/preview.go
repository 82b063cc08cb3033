package main

import (
	"fmt"

	"countersign/cmd/approve/internal/apply"
	"countersign/cmd/approve/internal/preview"
	"countersign/cmd/approve/internal/review"
	"countersign/internal/audit"
	"countersign/internal/cli"
	"countersign/internal/config"
	"countersign/internal/safetext"
	"countersign/internal/snapshot"
	"countersign/proposal"
	"countersign/workspace"
)

func (r *runner) preview(arg string) error {
	v, drifted, err := r.prepare(arg)
	if err != nil {
		return err
	}
	if r.c.Bool("patch") && !cli.IsTerminal(r.Out) {
		return preview.Patch(r.Out, v.files)
	}
	view := preview.New(v.shown.ID, v.proposal, v.files, drifted)
	switch {
	case r.c.Bool("patch"):
		return view.DrawDiff(r.screen())
	case r.c.Bool("json"):
		return r.printJSON(view.Summary())
	}
	if err := view.Draw(r.screen()); err != nil {
		return err
	}
	if v.shown.File == "" {
		arg = proposal.ShortID(v.shown.ID)
	}
	_, err = fmt.Fprintf(r.Out, "%s\n  %s\n", sayPreview, safetext.Line(r.command(arg, "--approve")))
	return err
}

// prepare verifies what is to be shown, and records it as previewed. It also
// reports whether the workspace has changed since the trial.
func (r *runner) prepare(arg string) (v *verified, drifted bool, err error) {
	err = r.locked(func(*apply.Writer) error {
		src, err := r.toShow(arg)
		if err != nil {
			return err
		}
		return r.withView(func(ws *workspace.Workspace, cfg *config.Config) error {
			if v, err = r.verify(src, ws, cfg); err != nil {
				return err
			}
			if tried := v.proposal.Trial.Snapshot; tried != "" && !r.c.Bool("patch") {
				now, _ := snapshot.Take(r.c.Context, ws) // what cannot be read is not known to be the same
				drifted = now != tried
			}
			if err := r.c.Err(); err != nil {
				return err
			}
			seen, _ := review.Load(r.state) // an unreadable record is replaced
			seen.Show(v.shown)
			if err := seen.Save(r.state); err != nil {
				return fmt.Errorf("cannot record the preview: %w", err)
			}
			r.record(audit.About("previewed", v.proposal))
			return nil
		})
	})
	return v, drifted, err
}
