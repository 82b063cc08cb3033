package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/patch"
	"countersign/proposal"
	"countersign/workspace"
)

// proposePatch has no run of its own, since the calls of one reply run as one.
func proposePatch() tool {
	return tool{
		name: "propose_patch", label: "patch",
		description: "Propose an edit, which is tried against the tests. The calls of one reply form one patch.",
		params: []param{
			{name: "relative_path", kind: text},
			{name: "old_text", kind: text, content: true, description: "exact text that occurs once in the file; empty to create the file"},
			{name: "new_text", kind: text, content: true},
			{name: "rationale", kind: text, content: true, description: "why, in one sentence"},
			{name: "extend", kind: boolean, optional: true, description: "add to your last patch, not replace it"},
			{name: "delete", kind: boolean, optional: true, description: "delete the file"},
		},
		effects: Effects{RunsTests: true, Proposes: true},
	}
}

// draft works the jobs' edits into one draft. If any fails, they all do: half a
// patch is worse than none.
func (b *Toolbox) draft(jobs []*job) (draft patch.Draft, ready bool) {
	var err error
	if slices.ContainsFunc(jobs, extends) {
		draft, err = b.Desk.pendingDraft()
	}
	for _, j := range jobs {
		if j.err == nil && err != nil {
			j.err = err
		} else if j.err == nil {
			j.err = guarded(func() (err error) {
				draft, err = b.edit(draft, j.args)
				return err
			})
		}
	}
	if !slices.ContainsFunc(jobs, func(j *job) bool { return j.err != nil }) {
		return draft, len(jobs) > 0
	}
	for _, j := range jobs {
		if j.err == nil {
			j.err = errors.New("not proposed, because another edit of this reply failed; send all of them again")
		}
	}
	return draft, false
}

func extends(j *job) bool { return j.args.flag("extend") }

// edit returns draft with one call's edit in it, or unchanged with an error.
func (b *Toolbox) edit(draft patch.Draft, a args) (patch.Draft, error) {
	name := a.text("relative_path")
	f, err := draft.Open(b.Workspace, name)
	if err != nil {
		return draft, err
	}
	if err := b.Check(f); err != nil {
		return draft, err
	}
	if f.Action == proposal.ActionCreate && f.NewText == "" && (a.text("old_text") != "" || a.flag("delete")) {
		return draft, b.withSuggestion(context.Background(), f.Path, fmt.Errorf("%s: %w", f.Path, fs.ErrNotExist))
	}
	if a.flag("delete") {
		link := filepath.Join(b.Workspace.Dir(), strings.ReplaceAll(name, `\`, "/"))
		if info, err := os.Lstat(link); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return draft, fmt.Errorf("%w %q: it is a link to %s, and a patch cannot delete a link", workspace.ErrRefused, name, f.Path)
		}
		return draft.Delete(f), nil
	}
	text, err := patch.Replace(f, a.text("old_text"), a.text("new_text"))
	if err != nil {
		return draft, err
	}
	return draft.Rewrite(f, text)
}

// ErrChanged is wrapped when a file is not as the model last saw it.
var ErrChanged = errors.New("has changed since you read it")

// Check refuses a change to a file that the model may not change, or that has
// changed since the model read it.
func (b *Toolbox) Check(f patch.File) error {
	if err := b.Lab.Guard().Check(f); err != nil {
		return err
	}
	if hash, ok := b.Seen()[f.Path]; ok && f.Action != proposal.ActionCreate && hash != proposal.Hash(f.Before) {
		return fmt.Errorf("%s %w; read it again, then propose", f.Path, ErrChanged)
	}
	return nil
}

// propose submits the draft, and gives every job its outcome.
func (b *Toolbox) propose(ctx context.Context, draft patch.Draft, jobs []*job) {
	var reasons []string
	if last := b.Desk.Current(); last != nil && slices.ContainsFunc(jobs, extends) {
		reasons = strings.Split(last.Proposal.Rationale, "\n")
	}
	for _, j := range jobs {
		if reason := strings.TrimSpace(j.args.text("rationale")); !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	var offer *Offer
	err := guarded(func() (err error) {
		offer, err = b.Desk.Submit(ctx, draft, strings.Join(reasons, "\n"))
		return err
	})
	for _, j := range jobs {
		if j.err = err; err != nil {
			continue
		}
		j.result.fields = fields{"proposal": proposal.ShortID(offer.ID), "verdict": offer.Result.Verdict}
		if j == jobs[len(jobs)-1] {
			j.result.fields["message"] = offer.Account(min(maxTestOutput, b.Limit) / 4)
		}
	}
}
