package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"

	"countersign/workspace"
)

// Some stored proposals have a snapshot of the first form. That form knows a file past
// these limits by its size and time, not by its content.
const (
	firstFormFiles     = 500
	firstFormFileBytes = 256 << 10
)

func compareFirstForm(ctx context.Context, ws *workspace.Workspace, taken string, leftOut fs.FileInfo) (Result, error) {
	sum := sha256.New()
	files := 0
	mismatch := Changed
	for f, err := range list(ctx, ws, leftOut) {
		if err != nil {
			return Changed, err
		}
		files++
		fmt.Fprintf(sum, "%s\x00", f.path)
		if !f.regular() {
			continue
		}
		if files > firstFormFiles || f.info.Size() > firstFormFileBytes {
			fmt.Fprintf(sum, "%d %d\x00", f.info.Size(), f.info.ModTime().UnixNano())
			mismatch = TimesMayDiffer
		} else if read, err := ws.Read(f.path); err == nil {
			fmt.Fprintf(sum, "%x\x00", sha256.Sum256(read.Bytes))
		}
	}
	if fmt.Sprintf("%x", sum.Sum(nil)) != taken {
		return mismatch, nil
	}
	return Same, nil
}
