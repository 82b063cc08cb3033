// Package snapshot tells whether a workspace is still as it was when its tests
// were run.
//
// It covers the names and content of the files that a walk lists, so not ignored
// files or dependencies, unless git tracks them. Identical clones have the same
// snapshot.
package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"countersign/internal/state"
	"countersign/workspace"
)

// prefix tells a snapshot from one of the first form, which is bare hex.
const prefix = "content:"

// Take returns a hash that changes when a file in ws is added, removed or
// changed. It keeps each file's hash in st, and reads only the files that have
// been written to since.
func Take(ctx context.Context, ws *workspace.Workspace, st state.Dir) (string, error) {
	return take(ctx, newHasher(ws, st.Hashes()), nil)
}

// A Result says how a workspace compares with a snapshot.
type Result int

// The results.
const (
	Changed Result = iota
	Same
	// TimesMayDiffer is a mismatch that files' times alone could explain. Only a
	// snapshot of the first form gives it.
	TimesMayDiffer
)

// Compare compares ws with a snapshot that any release took. The file at the
// absolute path except, if there is one, is left out.
func Compare(ctx context.Context, ws *workspace.Workspace, st state.Dir, taken, except string) (Result, error) {
	leftOut, _ := os.Stat(except)
	if IsFirstForm(taken) {
		return compareFirstForm(ctx, ws, taken, leftOut)
	}
	now, err := take(ctx, newHasher(ws, st.Hashes()), leftOut)
	if err != nil || now != taken {
		return Changed, err
	}
	return Same, nil
}

// IsFirstForm reports whether taken is not in the form that Take returns.
func IsFirstForm(taken string) bool { return !strings.HasPrefix(taken, prefix) }

func take(ctx context.Context, h *hasher, leftOut fs.FileInfo) (string, error) {
	sum := sha256.New()
	for f, err := range list(ctx, h.ws, leftOut) {
		if err != nil {
			return "", err
		}
		fmt.Fprintf(sum, "%s\x00", f.path)
		if !f.regular() {
			target, _ := os.Readlink(f.abs) // anything but a link has no target, and counts by its name
			fmt.Fprintf(sum, "link %s\x00", filepath.ToSlash(target))
		} else if hash, ok := h.hash(ctx, f); ok {
			fmt.Fprintf(sum, "%x\x00", hash)
		}
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	h.save()
	return fmt.Sprintf("%s%x", prefix, sum.Sum(nil)), nil
}

// A file is an entry of the workspace that is not a folder.
type file struct {
	path, abs string
	info      fs.FileInfo // nil if it has just gone
}

func (f file) regular() bool { return f.info != nil && f.info.Mode().IsRegular() }

func list(ctx context.Context, ws *workspace.Workspace, leftOut fs.FileInfo) iter.Seq2[file, error] {
	return func(yield func(file, error) bool) {
		for entry, err := range ws.Walk(ctx, ".", 0) {
			if err != nil {
				yield(file{}, err)
				return
			}
			if entry.Dir {
				continue
			}
			f := file{path: entry.Path, abs: filepath.Join(ws.Dir(), entry.Path)}
			f.info, _ = os.Lstat(f.abs)
			if !os.SameFile(f.info, leftOut) && !yield(f, nil) {
				return
			}
		}
	}
}
