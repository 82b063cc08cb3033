package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"countersign/cmd/approve/internal/preview"
	"countersign/internal/audit"
	"countersign/internal/cli"
	"countersign/internal/safetext"
	"countersign/proposal"
)

// Notice implements apply.Observer.
func (r *runner) Notice(text string) {
	preview.Screen{Out: r.Err, Width: cli.Width(r.Err)}.Line("approve: " + text)
}

// warn reports a failure of bookkeeping, which does not undo the work itself.
func (r *runner) warn(err error) {
	if err != nil {
		r.Notice("warning: " + err.Error())
	}
}

// screen returns standard output. Behind a pager, it takes the terminal's width
// from standard error.
func (r *runner) screen() preview.Screen {
	return preview.Screen{Out: r.Out, Width: cmp.Or(cli.Width(r.Out), cli.Width(r.Err)), Colour: cli.Colour(r.Out)}
}

// command returns the line that runs approve with args in this workspace.
func (r *runner) command(args ...string) string { return cli.Command(r.c, "approve", args...) }

// printJSON prints v on one line, with all that could act on a terminal escaped.
func (r *runner) printJSON(v any) error {
	var raw bytes.Buffer
	enc := json.NewEncoder(&raw)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return err
	}
	_, err := fmt.Fprint(r.Out, safetext.JSON(raw.Bytes()))
	return err
}

// printOutcome prints a decision that was carried out: the lines, or machine output.
func (r *runner) printOutcome(id, outcome string, files []audit.File, lines ...string) error {
	var err error
	if r.c.Bool("json") {
		err = r.printJSON(struct {
			ID      string       `json:"id"`
			Outcome string       `json:"outcome"`
			Files   []audit.File `json:"files,omitempty"`
		}{id, outcome, files})
	} else {
		for _, line := range lines {
			r.screen().Line(line)
		}
		err = cli.OutputError(r.Out)
	}
	if err != nil {
		hint := fmt.Sprintf("proposal %s was %s all the same; see it with: %s", proposal.ShortID(id), outcome, r.command("log"))
		return &cli.Exit{Code: cli.NotAchieved, Err: err, Hint: hint}
	}
	return nil
}
