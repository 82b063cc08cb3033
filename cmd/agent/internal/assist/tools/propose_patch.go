package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/draft/advice"
	"countersign/cmd/agent/internal/draft/reply"
	"countersign/cmd/agent/internal/trial"
	"countersign/proposal"
	"countersign/workspace"
)

// proposePatch has no run of its own, since the calls of one reply run as one.
func (b *Toolbox) proposePatch() tool {
	var instead []string // of a single edit
	if !b.forEngine {
		instead = []string{"edits", "proposal"}
	}
	return tool{
		name: "propose_patch", label: "patch",
		description: "Propose an edit, which is tried against the tests. The calls of one reply form one patch.",
		params: slices.Concat(editParams(instead), []param{
			{name: "rationale", kind: text, content: true, description: "why, in one sentence"},
			{name: "extend", kind: boolean, optional: true, description: "add to your last patch, not replace it"},
			{name: "edits", kind: list, items: editParams(nil), content: true, optional: true, forDrafts: true, description: "several edits, in place of one"},
			{name: "trial", kind: boolean, optional: true, forDrafts: true, description: "false keeps a half-made patch without trying it"},
			{name: "proposal", kind: text, optional: true, forDrafts: true, description: "the ID of a pending one to add to; with no edit, it is only tried"},
		}),
		returns: []param{
			{name: "proposal", kind: text}, {name: "verdict", kind: text}, {name: "message", kind: text}, {name: "files", kind: list}, {name: "caveats", kind: list},
			{name: "effects", kind: list, items: []param{{name: "call", kind: text}, {name: "before", kind: text}, {name: "after", kind: text}}},
		},
		effects: Effects{RunsTests: true, Proposes: true},
	}
}

// editParams describe one edit, which a call need not have if it has one of the arguments instead.
func editParams(instead []string) []param {
	mayLack := instead != nil
	orDelete := append([]string{"delete"}, instead...)
	return []param{
		{name: "relative_path", kind: text, optional: mayLack, neededUnless: instead},
		{name: "old_text", kind: text, optional: mayLack, neededUnless: orDelete, content: true, description: "exact text that occurs once in the file; empty to create the file"},
		{name: "new_text", kind: text, optional: mayLack, neededUnless: orDelete, content: true},
		{name: "delete", kind: boolean, optional: true, description: "delete the file"},
		{name: "replace_all", kind: boolean, optional: true, forDrafts: true, description: "replace every copy of old_text in the file"},
	}
}

// editsOf returns a call's own edit, if it has one, and then those of its list.
func editsOf(a args) []args {
	_, hasOld := a["old_text"]
	if _, hasPath := a["relative_path"]; hasPath || hasOld {
		return append([]args{a}, a.list("edits")...)
	}
	return a.list("edits")
}

// patch works the jobs' edits into one draft. If any fails, they all do: half a
// patch is worse than none.
func (b *Toolbox) patch(ctx context.Context, jobs []*job) (patch draft.Draft, ready bool) {
	patch, errs := b.start(ctx, jobs)
	ready = len(jobs) > 0 && errors.Join(errs...) == nil
	for i, j := range jobs {
		j.err = errs[i]
		if j.err == nil && !ready {
			j.err = advice.With(errors.New("not proposed, because another edit of this reply failed"), "send all of them again")
		}
	}
	return patch, ready
}

// DraftOf returns the draft that a reply's calls of propose_patch come to. It runs no call.
func (b *Toolbox) DraftOf(ctx context.Context, calls []model.Call) (draft.Draft, error) {
	var jobs []*job
	for _, call := range calls[:min(len(calls), maxCalls)] {
		if j := (&job{tool: b.proposePatch()}); call.Name == j.tool.name {
			j.args, j.err = parse(j.tool, call.Arguments)
			jobs = append(jobs, j)
		}
	}
	patch, errs := b.editAll(ctx, draft.Draft{}, jobs)
	return patch, cmp.Or(errs...)
}

// start chooses the draft that the edits are for, and makes them.
func (b *Toolbox) start(ctx context.Context, jobs []*job) (draft.Draft, []error) {
	if id := proposalOf(jobs); id != "" || slices.ContainsFunc(jobs, extends) {
		pending, err := b.Proposer.PendingDraft(id)
		if err != nil {
			return pending, slices.Repeat([]error{err}, len(jobs))
		}
		if id != "" {
			pending = pending.WithoutReasons()
		}
		jobs[len(jobs)-1].extendsNothing = pending.Files() == nil
		return b.editAll(ctx, pending, jobs)
	}
	patch, errs := b.editAll(ctx, b.base, jobs)
	if len(b.base.Files()) > 0 && errors.Join(errs...) != nil {
		// The model may have sent the whole patch again, against the files as they are.
		if whole, wholeErrs := b.editAll(ctx, draft.Draft{}, jobs); errors.Join(wholeErrs...) == nil {
			return whole, wholeErrs
		}
	}
	return patch, errs
}

// editAll returns the draft with the jobs' edits, and each job's error.
func (b *Toolbox) editAll(ctx context.Context, patch draft.Draft, jobs []*job) (draft.Draft, []error) {
	errs := make([]error, len(jobs))
	for i, j := range jobs {
		errs[i] = j.err
		if i > 0 { // a lone patch that is cancelled may still be kept
			errs[i] = cmp.Or(j.err, ctx.Err())
		}
		if errs[i] == nil {
			errs[i] = recovering(func() (err error) {
				patch, err = b.editEach(ctx, patch, j.args)
				return err
			})
		}
		patch = patch.Because(j.args.text("rationale"))
	}
	// Only all the edits together show whether a test file merely gains a test.
	for _, f := range patch.Files() {
		if last := len(jobs) - 1; last >= 0 && errors.Join(errs...) == nil {
			errs[last] = b.Guard.Check(f)
		}
	}
	return patch, errs
}

func extends(j *job) bool { return j.args.flag("extend") }

// proposalOf returns the ID that the calls of a reply add to, or "".
func proposalOf(jobs []*job) (id string) {
	for _, j := range jobs {
		id = cmp.Or(id, strings.ToLower(strings.TrimSpace(j.args.text("proposal"))))
	}
	return id
}

// editEach returns the draft with one call's edits in it.
func (b *Toolbox) editEach(ctx context.Context, patch draft.Draft, a args) (_ draft.Draft, err error) {
	edits := editsOf(a)
	for i, one := range edits {
		patch, err = b.edit(ctx, patch, one)
		if err != nil && len(edits) > 1 {
			return patch, fmt.Errorf("none of the edits is made, since edit %d of %d failed: %w", i+1, len(edits), err)
		} else if err != nil {
			return patch, err
		}
	}
	return patch, nil
}

// edit returns the draft with one edit in it, or unchanged with an error.
func (b *Toolbox) edit(ctx context.Context, patch draft.Draft, a args) (draft.Draft, error) {
	name := a.text("relative_path")
	f, err := patch.Open(b.Workspace, name)
	if err != nil {
		return patch, err
	}
	if err := cmp.Or(b.Guard.Check(f), b.Guard.CheckWritten(f)); err != nil {
		return patch, err
	}
	isMissing := f.Action == proposal.ActionCreate && f.NewText == ""
	mustExist := a.text("old_text") != "" || a.flag("delete")
	if isMissing && mustExist {
		return patch, b.withSuggestion(ctx, f.Path, fmt.Errorf("%s: %w", f.Path, fs.ErrNotExist))
	}
	if a.flag("delete") {
		link := filepath.Join(b.Workspace.Dir(), strings.ReplaceAll(name, `\`, "/"))
		if info, err := os.Lstat(link); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return patch, fmt.Errorf("%w %q: it is a link to %s, and a patch cannot delete a link", workspace.ErrRefused, name, f.Path)
		}
		return patch.Delete(f), nil
	}
	if _, hasNew := a["new_text"]; !hasNew {
		return patch, advice.With(errors.New("new_text is missing or null"), "give relative_path, old_text and new_text together")
	}
	replace := reply.Replace
	if a.flag("replace_all") {
		replace = reply.ReplaceAll
	}
	text, err := replace(f, a.text("old_text"), a.text("new_text"))
	if err != nil && !b.Guard.Editable(f.Path) { // a file that may not be edited matters more than text that does not match
		f.NewText = ""
		return patch, cmp.Or(b.Guard.Check(f), err)
	} else if err != nil {
		return patch, err
	}
	return patch.Rewrite(f, text)
}

// propose submits the draft, and gives every job its outcome.
func (b *Toolbox) propose(ctx context.Context, patch draft.Draft, jobs []*job) {
	var tried *trial.TriedPatch
	err := recovering(func() (err error) {
		if id := proposalOf(jobs); id != "" {
			b.Proposer.Adopt(id)
		}
		submit := b.Proposer.Submit
		if slices.ContainsFunc(jobs, func(j *job) bool { return j.args["trial"] == false }) {
			submit = b.Proposer.SubmitUntried
		}
		tried, err = submit(ctx, patch)
		return err
	})
	for _, j := range jobs {
		j.err = err
		if err == nil {
			j.tried = tried
			j.result.fields = fields{"proposal": proposal.ShortID(tried.ID), "verdict": tried.Verdict}
		}
	}
	if err != nil {
		return
	}
	last := jobs[len(jobs)-1].result.fields
	last["message"] = Account(tried, min(maxTestOutput, b.Limit)/4)
	if !b.forEngine {
		last["files"] = summariesOf(patch)
	}
	if jobs[len(jobs)-1].extendsNothing {
		last["note"] = "there was no patch of yours to extend, so this is a new one; to add to an earlier proposal, pass its ID as proposal"
	}
	if tried.Caveats != nil {
		last["caveats"] = tried.Caveats
	}
	if tried.Effects != nil {
		last["effects"] = tried.Effects
	}
}

func summariesOf(patch draft.Draft) (files []string) {
	for _, f := range patch.Files() {
		files = append(files, patch.Keep(func(other draft.File) bool { return other.Path == f.Path }).Summary())
	}
	return files
}

// Account tells the model how a trial went and what still fails, in about limit
// bytes.
func Account(tried *trial.TriedPatch, limit int) string {
	if tried.Achieved() {
		return fmt.Sprintf("Trial: %s. No file has changed. The user will review the patch with approve.", tried.Result)
	}
	again := ""
	if tried.Repeat {
		again = "You sent this very patch before. "
	}
	if tried.Verdict == proposal.GamesTests {
		return fmt.Sprintf("%sThe patch is refused, though tests pass: %s. Mend the code so that it is right for every input, with or without tests.", again, tried.Reason)
	}
	return fmt.Sprintf("%sTrial: %s (before: %d of %d). No file has changed. With the patch:\n%s",
		again, tried.Result, tried.Before.Passed, tried.Before.Total, tried.Report.Text(limit))
}
