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
	ws     *workspace.Workspace
	cache  string
	known  map[digest]digest // what the cache held
	used   map[digest]digest // what it will hold next
	buffer []byte
}

func newHasher(ws *workspace.Workspace, cache string) *hasher {
	const pairSize = 2 * sha256.Size
	data, _ := os.ReadFile(cache) // without it, every file is read
	pairs := len(data) / pairSize
	h := &hasher{ws: ws, cache: cache, buffer: make([]byte, 64<<10)}
	h.known = make(map[digest]digest, pairs)
	h.used = make(map[digest]digest, pairs)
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
	cacheable := settled(changed)
	hash, err := h.read(ctx, f)
	if err == nil && cacheable {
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

// read hashes a file as a stream. It does not use Workspace.Read, which holds a whole
// file in memory and has a size limit. To stay confined, it checks that it has opened
// the very file that the walk listed.
func (h *hasher) read(ctx context.Context, f file) (digest, error) {
	in, err := os.OpenFile(f.abs, readFlags, 0)
	if err != nil {
		return digest{}, err
	}
	defer in.Close()
	if !isSameRegularFile(in, f) {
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

func isSameRegularFile(opened *os.File, listed file) bool {
	info, err := opened.Stat()
	if err != nil {
		return false
	}
	return info.Mode().IsRegular() && os.SameFile(info, listed.info)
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
