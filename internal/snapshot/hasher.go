package snapshot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"countersign/internal/state"
	"countersign/workspace"
)

type digest = [sha256.Size]byte

// A hasher hashes files, and remembers each hash by its file's stamp: the path,
// size, times and inode. Its cache is a run of pairs of digests, the stamp's and
// the content's.
type hasher struct {
	ws          *workspace.Workspace
	cache       string
	known, used map[digest]digest
	buffer      []byte
}

func newHasher(ws *workspace.Workspace, cache string) *hasher {
	const pairSize = 2 * sha256.Size
	data, _ := os.ReadFile(cache) // without it, every file is read
	pairs := len(data) / pairSize
	h := &hasher{ws: ws, cache: cache, buffer: make([]byte, 64<<10)}
	h.known, h.used = make(map[digest]digest, pairs), make(map[digest]digest, pairs)
	for pair := range slices.Chunk(data[:pairs*pairSize], pairSize) {
		h.known[digest(pair)] = digest(pair[sha256.Size:])
	}
	return h
}

// hash returns the hash of a regular file, if it can be read.
func (h *hasher) hash(ctx context.Context, f file) (digest, bool) {
	changed, inode := changeTime(f.info)
	stamp := sha256.Sum256(fmt.Appendf(nil, "%s\x00%d %d %d %d", f.path, f.info.Size(), f.info.ModTime().UnixNano(), changed.UnixNano(), inode))
	if hash, ok := h.known[stamp]; ok {
		h.used[stamp] = hash
		return hash, true
	}
	lasting := settled(changed)
	hash, err := h.read(ctx, f)
	if err == nil && lasting {
		h.used[stamp] = hash
	}
	return hash, err == nil
}

// settled reports whether the disk's clock has ticked since a file changed, so
// that any further write must alter its stamp.
func settled(changed time.Time) bool {
	tick := 20 * time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return time.Since(changed).Abs() > tick
}

// read goes past the workspace, which reads a file whole and only up to a limit.
// It makes sure instead that it has opened the very file that the walk listed.
func (h *hasher) read(ctx context.Context, f file) (digest, error) {
	in, err := os.OpenFile(f.abs, readFlags, 0)
	if err != nil {
		return digest{}, err
	}
	defer in.Close()
	if info, err := in.Stat(); err != nil || !info.Mode().IsRegular() || !os.SameFile(info, f.info) {
		return digest{}, errors.New("the file was replaced")
	}
	sum := sha256.New()
	for ctx.Err() == nil {
		n, err := in.Read(h.buffer)
		sum.Write(h.buffer[:n])
		if errors.Is(err, io.EOF) {
			return digest(sum.Sum(nil)), nil
		} else if err != nil {
			return digest{}, err
		}
	}
	return digest{}, ctx.Err()
}

// save leaves in the cache the hashes of the files that are there now.
func (h *hasher) save() {
	if maps.Equal(h.known, h.used) {
		return
	}
	data := make([]byte, 0, len(h.used)*2*sha256.Size)
	for stamp, hash := range h.used {
		data = append(data, stamp[:]...)
		data = append(data, hash[:]...)
	}
	_ = state.WriteFile(h.cache, data) // only speed depends on it
}
