package gitindex

import (
	"encoding/binary"
	"encoding/hex"
	"path/filepath"
	"slices"
)

// withShared returns all the paths of x, sorted. Under core.splitIndex, most of them
// are in a second, shared index in gitFolder. The "link" extension of x names that
// file, and marks which of its entries have been removed since.
func (x index) withShared(gitFolder string) []string {
	link := x.extension("link")
	if len(link) < x.hashBytes {
		return x.paths
	}
	name := "sharedindex." + hex.EncodeToString(link[:x.hashBytes])
	shared, _ := parseWith(readFile(filepath.Join(gitFolder, name), maxIndexBytes), x.hashBytes)
	blankMarked(shared.paths, link[x.hashBytes:])
	// An entry of x that only updates a shared one has no path.
	paths := slices.DeleteFunc(append(shared.paths, x.paths...), func(path string) bool { return path == "" })
	slices.Sort(paths)
	return paths
}

// extension returns the content of the named extension, or nil.
func (x index) extension(name string) []byte {
	for rest := x.extensions; len(rest) >= 8; {
		signature := string(rest[:4])
		size := binary.BigEndian.Uint32(rest[4:])
		rest = rest[8:]
		if int64(size) > int64(len(rest)) {
			break
		}
		if signature == name {
			return rest[:size]
		}
		rest = rest[size:]
	}
	return nil
}

// blankMarked empties each path whose bit is set in an EWAH bitmap. After a header,
// that is a series of 64-bit words. A marker word stands for a run of words whose
// bits are all alike, and says how many literal words follow it.
func blankMarked(paths []string, bitmap []byte) {
	if len(bitmap) < 8 {
		return
	}
	size := min(8*int64(binary.BigEndian.Uint32(bitmap[4:])), int64(len(bitmap)-8)&^7)
	literals := uint64(0)
	for chunk := range slices.Chunk(bitmap[8:][:size], 8) {
		word := binary.BigEndian.Uint64(chunk)
		bits := word
		covered := uint64(64)
		if literals > 0 {
			literals--
		} else {
			bits = -(word & 1)
			covered = 64 * uint64(uint32(word>>1))
			literals = word >> 33
		}
		covered = min(covered, uint64(len(paths)))
		for i := range covered {
			if bits>>(i%64)&1 == 1 {
				paths[i] = ""
			}
		}
		paths = paths[covered:]
	}
}
