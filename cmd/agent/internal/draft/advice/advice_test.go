package advice

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"
)

func TestACauseMayHoldASemicolon(t *testing.T) {
	cause := fmt.Errorf("a; b.txt: %w", fs.ErrNotExist)
	err := With(cause, "did you mean %s?", "a.txt")
	if got := Cause(err); got != "a; b.txt: file does not exist" {
		t.Errorf("the cause is %q", got)
	}
	if err.Error() != "a; b.txt: file does not exist; did you mean a.txt?" || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the error is %q", err)
	}
	if got := Cause(cause); got != cause.Error() {
		t.Errorf("with no advice, the cause is %q", got)
	}
}
