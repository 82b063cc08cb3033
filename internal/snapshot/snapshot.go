// Package snapshot tells whether a workspace is still as it was when its tests
// were run.
//
// It covers the files that a walk lists, so not ignored files or dependencies.
package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"countersign/workspace"
)

// Up to these sizes a file counts by its content, so that the snapshot of a
// small project is the same in every clone. Past them it counts by its size and
// time, which keeps a large one quick.
const (
	maxFiles     = 500
	maxFileBytes = 256 << 10
)

// Take returns a hash that changes when a file in ws is added, removed or
// changed.
func Take(ctx context.Context, ws *workspace.Workspace) (string, error) {
	sum, files := sha256.New(), 0
	for entry, err := range ws.Walk(ctx, ".", 0) {
		if err != nil {
			return "", err
		}
		if entry.Dir {
			continue
		}
		files++
		fmt.Fprintf(sum, "%s\x00", entry.Path)
		info, err := os.Lstat(filepath.Join(ws.Dir(), entry.Path))
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if files > maxFiles || info.Size() > maxFileBytes {
			fmt.Fprintf(sum, "%d %d\x00", info.Size(), info.ModTime().UnixNano())
		} else if file, err := ws.Read(entry.Path); err == nil {
			fmt.Fprintf(sum, "%x\x00", sha256.Sum256(file.Bytes))
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}
