// Approve shows a proposal, and applies it when a person says so.
//
// It talks to no model and starts no process. It trusts nothing in a proposal.
package main

import (
	"errors"
	"fmt"
	"os"

	urfave "github.com/urfave/cli/v2"

	"countersign/internal/cli"
)

const examples = `Examples:
  approve                       preview the newest pending proposal
  approve --approve             apply the one last previewed
  approve 3f9c2a71 --approve    apply that content and no other
  approve -i                    preview, then ask; it can pick hunks
  approve --only cart.py:2      make a proposal of that file's second hunk
  approve undo                  put the files back; redo applies them again
  approve message               print a commit message for the last apply
  approve reject --reason "keep the result an integer"
  approve export > fix.json     then, in another clone: approve fix.json --approve

Exit codes: 0 done, 1 nothing to do or not achieved, 2 wrong usage or config,
3 refused (stale, mismatched, corrupt or unsafe), 130 interrupted.`

var errNoPending = errors.New("nothing is pending")

// Scripts may match these sentences, so they must not be reworded.
const (
	sayNoPending = "No pending patch exists."
	sayStale     = "The file changed after the proposal. Refusing stale patch."
	sayPreview   = "Preview only. No files changed. Re-run with --approve after review."
)

func main() { os.Exit(run(cli.System(), os.Args)) }

func run(s cli.Streams, args []string) int {
	ctx, stop := untilSignalled()
	defer stop()
	err := cli.Run(ctx, newApp(s), s, args)
	if errors.Is(err, errNoPending) {
		fmt.Fprintln(s.Err, sayNoPending)
		return cli.NotAchieved
	}
	if _, stale := errors.AsType[*staleRefusal](err); stale {
		fmt.Fprintln(s.Err, sayStale)
	}
	return cli.Report(s.Err, "approve", err)
}

func newApp(s cli.Streams) *urfave.App {
	return &urfave.App{
		Name:                      "approve",
		Usage:                     "review a proposed patch, and apply it",
		UsageText:                 "approve [ID|FILE] [--approve | -i | --patch]\napprove [ID|FILE] --only PATH[:N]...\napprove COMMAND [ID]",
		Description:               examples,
		DisableSliceFlagSeparator: true, // a path may have a comma in it
		Flags: append([]urfave.Flag{
			&urfave.BoolFlag{Name: "approve", Usage: "verify the proposal again, and apply it", DisableDefaultText: true},
			&urfave.BoolFlag{Name: "interactive", Aliases: []string{"i"}, Usage: "preview, then ask: apply, pick hunks, reject or leave", DisableDefaultText: true},
			&urfave.BoolFlag{Name: "patch", Usage: "print the bare diff, which git apply takes", DisableDefaultText: true},
			&urfave.StringSliceFlag{Name: "only", Usage: "make a new proposal of the file `PATH[:N]`, or of its Nth hunk", KeepSpace: true},
		}, cli.Flags()...),
		Action: action(s, 1, (*runner).review),
		Commands: append([]*urfave.Command{
			listCommand(s), logCommand(s), rejectCommand(s), undoCommand(s), redoCommand(s), messageCommand(s), exportCommand(s),
		}, commitSteps(s)...),
	}
}

// review is approve with no command.
func (r *runner) review(arg string) (err error) {
	atTerminal := func() bool { return cli.IsTerminal(r.In) && cli.IsTerminal(r.Out) }
	if r.c.Bool("interactive") && !atTerminal() {
		return &cli.Exit{Code: cli.Usage, Err: errors.New("-i needs a terminal"), Hint: `preview with "approve", then apply with "approve --approve"`}
	}
	if r.c.IsSet("only") {
		if arg, err = r.storeNamedPart(arg); err != nil {
			return err
		}
	}
	switch {
	case r.c.Bool("approve"):
		return r.approve(arg)
	case r.c.Bool("interactive"):
		return r.ask(arg)
	}
	return r.preview(arg)
}

// checkUsage refuses flags that contradict each other. None may be ignored:
// "approve list --approve" must not look as if it had applied something.
func checkUsage(c *urfave.Context, maxArgs int) error {
	var modes []string
	hasCommand := c.Command.Name != c.App.Name
	if hasCommand {
		modes = append(modes, c.Command.Name)
	}
	for _, flag := range []string{"approve", "interactive", "patch"} {
		if c.Bool(flag) {
			modes = append(modes, "--"+flag)
		}
	}
	hasOwnOutput := c.Bool("interactive") || c.Bool("patch")
	if c.Bool("json") && hasOwnOutput {
		modes = append(modes, "--json")
	}
	// A part has not been seen yet, so it cannot be applied at once.
	skipsPreview := c.Bool("approve") || hasCommand
	if c.IsSet("only") && skipsPreview {
		modes = append(modes, "--only")
	}
	switch args := cli.Args(c); {
	case len(modes) > 1:
		return usage("%s does not go with %s", modes[1], modes[0])
	case len(args) > maxArgs:
		return usage("unexpected argument %q", args[maxArgs])
	case len(args) > 0 && args[0] == "":
		return usage("the argument is empty") // an unset variable must not mean "any"
	}
	return nil
}

func usage(format string, args ...any) error {
	return &cli.Exit{Code: cli.Usage, Err: fmt.Errorf(format, args...), Hint: `run "approve --help"`}
}

func refusal(err error, hint string) error { return &cli.Exit{Code: cli.Refused, Err: err, Hint: hint} }

// A staleRefusal refuses a proposal whose files have changed.
type staleRefusal struct{ error }

func (e *staleRefusal) Unwrap() error { return e.error }
