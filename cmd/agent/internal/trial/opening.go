package trial

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/internal/safetext"
	"countersign/internal/state"
)

// maxOffered is the most resources that a user is asked to open at once.
const maxOffered = 5

// errOpened means that the user has opened the sandbox, so all runs so far are
// out of date.
var errOpened = errors.New("the sandbox has been opened")

// openedFile returns the file that keeps what the user has opened for a workspace.
func openedFile(dir state.Dir) string { return dir.Path("opened.json") }

// offerToOpen asks whether the tests may have what a finding says that they need.
func (t *Tester) offerToOpen(ctx context.Context, f finding) error {
	return t.offer(ctx, f.sentence(), f.needs, t.worthOffering(ctx, f.connects, true))
}

// offer asks one question on some withheld resources and some services. If the user agrees,
// it opens the sandbox, keeps the answer and returns errOpened.
func (t *Tester) offer(ctx context.Context, why string, needs []resource, services []string) error {
	if count := len(needs) + len(services); count == 0 || count > maxOffered {
		return nil
	}
	w := withheldOf(needs)
	w.Services = services
	detail, question := "", "Open it to this workspace's tests, now and later?"
	if needs != nil {
		detail = safetext.Line(why) + "\nIf you open this, a model's patch can read it, and what tests print goes to the model:\n"
	}
	for _, need := range needs {
		detail += "  " + safetext.Line(need.name) + "\n"
	}
	if services != nil {
		detail += servicesDetail(services)
		question = "The tests connect to " + strings.Join(services, " and ") + ". Let them, in this project?"
	}
	yes, err := t.Confirm(ctx, detail, question)
	if err != nil || !yes {
		t.declined = append(t.declined, services...)
		return err
	}
	if err := saveOpened(t.State, w); err != nil {
		return err
	}
	t.Progress.Notice("opened; to close it again, delete %s", openedFile(t.State))
	t.Box.Open(w)
	t.runs = nil
	return errOpened
}

// saveOpened adds to what the user has opened for this workspace.
func saveOpened(dir state.Dir, more sandbox.Withheld) error {
	opened, err := readOpened(dir)
	if err != nil {
		return err
	}
	opened.Paths = append(opened.Paths, more.Paths...)
	opened.Variables = append(opened.Variables, more.Variables...)
	opened.Services = append(opened.Services, more.Services...)
	data, err := json.Marshal(opened)
	if err != nil {
		return err
	}
	if err := state.WriteFile(openedFile(dir), data); err != nil {
		return fmt.Errorf("cannot keep your answer: %w", err)
	}
	return nil
}

// readOpened returns what the user has opened for this workspace.
func readOpened(dir state.Dir) (opened sandbox.Withheld, err error) {
	data, err := os.ReadFile(openedFile(dir))
	if err == nil {
		err = json.Unmarshal(data, &opened)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return opened, fmt.Errorf("cannot read %s: %w; delete it, and you will be asked again", openedFile(dir), err)
	}
	return opened, nil
}

// untilSettled calls runs, and calls it again each time that the user opens the sandbox.
func untilSettled[T any](runs func() (T, error)) (T, error) {
	for {
		if result, err := runs(); !errors.Is(err, errOpened) {
			return result, err
		}
	}
}
