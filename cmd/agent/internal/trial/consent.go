package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"countersign/cmd/agent/internal/patch"
	"countersign/cmd/agent/internal/sandbox"
	"countersign/internal/cli"
	"countersign/internal/safetext"
	"countersign/internal/state"
	"countersign/proposal"
)

// ErrNoConsent is wrapped when something would have to run without a sandbox,
// and the user has not agreed to that.
var ErrNoConsent = errors.New("there is no sandbox here")

func (l *Lab) needsConsent() bool {
	level, _ := l.Box.Level()
	return level == sandbox.None && !l.Unconfined
}

// agreeToCommand asks before a command that the workspace's own config names
// first runs without a sandbox. The answer yes is kept for that command.
func (l *Lab) agreeToCommand(ctx context.Context, argv []string) error {
	if argv == nil || !l.Config.FromWorkspace(argv) || !l.needsConsent() {
		return nil
	}
	agreed := l.State.Path("agreed", proposal.Hash([]byte(strings.Join(argv, "\x00"))))
	if _, err := os.Stat(agreed); err == nil {
		return nil
	}
	command := safetext.Line(cli.Quote(argv))
	yes, err := l.Confirm(ctx, "This workspace's config runs its tests with:\n  "+command+"\n", "There is no sandbox here. Run that with all your rights?")
	if err != nil {
		return err
	}
	if !yes {
		return fmt.Errorf("%w, and you have not agreed to the workspace's test command (%s); agree on a terminal, or pass --unconfined-trials", ErrNoConsent, command)
	}
	return state.WriteFile(agreed, []byte(command+"\n"))
}

// agreeToPatch asks before each patch of a model's runs without a sandbox.
func (l *Lab) agreeToPatch(ctx context.Context, draft patch.Draft) error {
	if !l.needsConsent() {
		return nil
	}
	yes, err := l.Confirm(ctx, draft.Listing(), "There is no sandbox here. Try this patch with all your rights?")
	if err != nil || yes {
		return err
	}
	return fmt.Errorf("%w, and a model's code runs without one only if you agree or pass --unconfined-trials", ErrNoConsent)
}
