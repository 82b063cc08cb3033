package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"countersign/cmd/agent/internal/draft"
	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/internal/cli"
	"countersign/internal/safetext"
	"countersign/internal/state"
	"countersign/proposal"
)

// ErrNoConsent is wrapped when something would have to run without a sandbox,
// and the user has not agreed to that.
var ErrNoConsent = errors.New("there is no sandbox here")

// NeedsConsent reports whether each patch of a model must be agreed to before it runs.
func (t *Tester) NeedsConsent() bool {
	level, _ := t.Box.Level()
	return level == sandbox.None && !t.Unconfined
}

// agreeToCommand asks before a command that the workspace's own config names
// first runs without a sandbox. The answer yes is kept for that command.
func (t *Tester) agreeToCommand(ctx context.Context, argv []string) error {
	fromWorkspace := argv != nil && t.Config.FromWorkspace(argv)
	if !fromWorkspace || !t.NeedsConsent() {
		return nil
	}
	agreed := t.State.Path("agreed", proposal.Hash([]byte(strings.Join(argv, "\x00"))))
	if _, err := os.Stat(agreed); err == nil {
		return nil
	}
	command := safetext.Line(cli.Quote(argv))
	yes, err := t.Confirm(ctx, "This workspace's config names this command for its tests or checks:\n  "+command+"\n", "There is no sandbox here. Run that with all your rights?")
	if err != nil {
		return err
	}
	if !yes {
		return fmt.Errorf("%w, and you have not agreed to the workspace's test command (%s); agree on a terminal, or pass --unconfined-trials", ErrNoConsent, command)
	}
	return state.WriteFile(agreed, []byte(command+"\n"))
}

// agreeToPatch asks the user before a model's patch runs without a sandbox.
func (t *Tester) agreeToPatch(ctx context.Context, patch draft.Draft) error {
	if !t.NeedsConsent() {
		return nil
	}
	yes, err := t.Confirm(ctx, patch.Listing(), "There is no sandbox here. Try this patch with all your rights?")
	if err != nil || yes {
		return err
	}
	return fmt.Errorf("%w, and a patch runs without one only if you agree or pass --unconfined-trials", ErrNoConsent)
}
