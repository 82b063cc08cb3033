package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"countersign/cmd/agent/internal/run/sandbox/mirror"
)

var errScratchFull = errors.New("scratch")

// watchDisk stops a run whose new files exceed the cap. It spends at most a
// twentieth of its time counting.
func watchDisk(ctx context.Context, dirs []string, p *plan, stop context.CancelCauseFunc) {
	began := time.Now().Add(-20 * time.Millisecond) // the disk's clock lags
	for pause := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(pause, 250*time.Millisecond)):
		}
		start := time.Now()
		total := int64(0)
		count := func(name string, entry fs.DirEntry, err error) error {
			if p.Lasting && slices.ContainsFunc(p.Warm, func(w warmFolder) bool { return w.At == name }) {
				return fs.SkipDir
			}
			if err == nil {
				if info, err := entry.Info(); err == nil && mirror.StampOf(info).Changed > began.UnixNano() {
					total += info.Size()
				}
			}
			return ctx.Err()
		}
		for _, dir := range dirs {
			_ = filepath.WalkDir(dir, count) // it fails only when the run has ended
		}
		if total > p.Disk {
			stop(errScratchFull)
		}
		pause = 20 * time.Since(start)
	}
}
