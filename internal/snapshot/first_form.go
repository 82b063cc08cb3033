package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"

	"countersign/workspace"
)

// Stored proposals have snapshots of the first form, in which a file past these
// limits counts by its size and time.
const (
	firstFormFiles     = 500
	firstFormFileBytes = 256 << 10
)

func compareFirstForm(ctx context.Context, ws *workspace.Workspace, taken string, leftOut fs.FileInfo) (Result, error) {
	sum := sha256.New()
	files, mismatch := 0, Changed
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
