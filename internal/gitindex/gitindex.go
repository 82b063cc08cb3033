// Package gitindex reads which files git tracks. It does not start git, which
// runs programs that a repository's own config names.
package gitindex

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"time"
)

const (
	headerBytes  = 12
	statBytes    = 40 // of each entry, before its hash
	extendedFlag = 0x4000
	lengthMask   = 0xfff
)

// An Entry is what the index notes of a file.
type Entry struct {
	ID       string // of its blob
	Size     uint32
	Modified time.Time
}

// Entries returns the files in an index, by path. A damaged index has none.
func Entries(data []byte) map[string]Entry {
	index, ok := parse(data)
	if !ok {
		return nil
	}
	entries := make(map[string]Entry, len(index.paths))
	for i, path := range index.paths {
		record := data[index.offsets[i]:]
		word := func(n int) uint32 { return binary.BigEndian.Uint32(record[4*n:]) }
		entries[path] = Entry{
			ID:       hex.EncodeToString(record[statBytes:][:index.hashBytes]),
			Size:     word(9),
			Modified: time.Unix(int64(word(2)), int64(word(3))),
		}
	}
	return entries
}

// An index is the content of one index file.
type index struct {
	hashBytes  int
	paths      []string
	offsets    []int // where the entry of each path starts in the file
	extensions []byte
}

func parse(data []byte) (index, bool) {
	// The file does not say whether its hashes are SHA-1 or SHA-256.
	if index, ok := parseWith(data, 20); ok {
		return index, true
	}
	return parseWith(data, 32)
}

// parseWith reads versions 2 to 4 of the format.
func parseWith(data []byte, hashBytes int) (index, bool) {
	if len(data) < headerBytes || string(data[:4]) != "DIRC" {
		return index{}, false
	}
	version := binary.BigEndian.Uint32(data[4:])
	count := binary.BigEndian.Uint32(data[8:])
	knownVersion := 2 <= version && version <= 4
	if !knownVersion || int64(count) > int64(len(data)/statBytes) {
		return index{}, false
	}
	x := index{hashBytes: hashBytes, paths: make([]string, count), offsets: make([]int, count)}
	offset := headerBytes
	previous := ""
	for i := range x.paths {
		path, size := parseEntry(data[offset:], version, hashBytes, previous)
		if size == 0 {
			return index{}, false
		}
		x.paths[i] = path
		x.offsets[i] = offset
		offset += size
		previous = path
	}
	x.extensions = data[offset:]
	return x, true
}

// parseEntry returns the path and the size of the entry that data starts with. The
// size of a damaged one is 0.
func parseEntry(data []byte, version uint32, hashBytes int, previous string) (path string, size int) {
	at := statBytes + hashBytes + 2
	if len(data) < at+3 {
		return "", 0
	}
	flags := binary.BigEndian.Uint16(data[at-2:])
	if flags&extendedFlag != 0 {
		at += 2
	}
	dropped := len(previous)
	if version == 4 { // a path shares its start with the one before
		dropped, at = readVarint(data, at)
	}
	length := bytes.IndexByte(data[at:], 0)
	dropsTooMuch := dropped < 0 || dropped > len(previous)
	if length < 0 || dropsTooMuch {
		return "", 0
	}
	path = previous[:len(previous)-dropped] + string(data[at:at+length])
	at += length + 1
	if version != 4 { // the entry is padded to a multiple of 8 bytes
		at = (at + 7) &^ 7
	}
	if at > len(data) || min(len(path), lengthMask) != int(flags&lengthMask) {
		return "", 0
	}
	return path, at
}

// readVarint reads git's integer of variable length, and returns where it ends.
func readVarint(data []byte, at int) (n, end int) {
	for n = -1; at < len(data); {
		b := data[at]
		at++
		n = (n+1)<<7 | int(b&0x7f)
		if b&0x80 == 0 {
			break
		}
	}
	return n, at
}
