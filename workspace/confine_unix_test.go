//go:build unix

package workspace

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestReadDoesNotHangOnAFIFO(t *testing.T) {
	w := confined(t)
	if err := syscall.Mkfifo(filepath.Join(w.Dir(), "pipe"), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := w.Read("pipe"); !strings.Contains(fmt.Sprint(err), "not a regular file") {
		t.Errorf("got %v", err)
	}
}
