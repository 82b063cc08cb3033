package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	urfave "github.com/urfave/cli/v2"

	"countersign/cmd/approve/internal/apply"
	"countersign/cmd/approve/internal/commit"
	"countersign/cmd/approve/internal/message"
	"countersign/internal/cli"
	"countersign/internal/safetext"
	"countersign/proposal"
)

// printCommitLine prints the command that commits this apply, without the user's other
// edits. It prints nothing outside a git repository.
func (r *runner) printCommitLine(result apply.Result) {
	top, err := r.repositoryOf(result)
	if top == "" {
		r.warn(err)
		return
	}
	words, err := commit.Install(r.state, r.dir, proposal.ShortID(result.Proposal))
	r.warn(err)
	if line := cli.Quote(words); err == nil && safetext.Line(line) == line {
		// The terminal may wrap it, but it must be one line to be pasted.
		fmt.Fprintf(r.Out, "Commit it with:\n  %s\n", line)
	}
}

func (r *runner) repositoryOf(result apply.Result) (string, error) {
	var paths []string
	for _, f := range result.Files {
		paths = append(paths, f.Path)
	}
	return commit.Repository(r.dir, paths)
}

// commitSteps returns the commands that the script of the commit line calls. They
// are not for people, so the help leaves them out.
func commitSteps(s cli.Streams) []*urfave.Command {
	return []*urfave.Command{
		{Name: "commit-unpack", ArgsUsage: "ID FOLDER", Hidden: true, Action: action(s, 2, (*runner).unpackForCommit)},
		{Name: "commit-merge", ArgsUsage: "FOLDER", Hidden: true, Action: mergeForCommit},
	}
}

func (r *runner) unpackForCommit(id string) error {
	if len(cli.Args(r.c)) != 2 {
		return usage("commit-unpack takes an ID and a folder")
	}
	if err := checkID(id); err != nil {
		return err
	}
	work := cli.Args(r.c)[1]
	return r.locked(func(w *apply.Writer) (err error) {
		if r.subject, err = r.idToDescribe(w, id); err != nil {
			return err
		}
		result, err := w.Applied(r.subject)
		if errors.Is(err, fs.ErrNotExist) {
			return refusal(fmt.Errorf("proposal %s is not applied", proposal.ShortID(r.subject)), "see what became of it with: "+r.command("log"))
		} else if err != nil {
			return err
		}
		top, err := r.repositoryOf(result)
		if top == "" {
			return cmp.Or(err, errors.New("the proposal's files are in no git repository"))
		}
		p, err := proposal.NewStore(r.state.Applied()).Get(r.subject)
		if err != nil {
			return fmt.Errorf("no record of proposal %s is left: %w", proposal.ShortID(r.subject), err)
		}
		changes, err := w.Changes(p)
		if err != nil {
			return err
		}
		return commit.Unpack(work, top, r.dir, message.For(p), changes)
	})
}

func mergeForCommit(c *urfave.Context) error {
	if len(cli.Args(c)) != 1 {
		return usage("commit-merge takes a folder")
	}
	err := commit.Merge(cli.Args(c)[0])
	entangled, ok := errors.AsType[*commit.EntangledError](err)
	switch {
	case !ok:
		return err
	case entangled.Staged:
		return refusal(err, `unstage that file with "git restore --staged", and run this line again`)
	}
	return refusal(err, `commit the two together with git; "approve message" prints the proposal's message`)
}
