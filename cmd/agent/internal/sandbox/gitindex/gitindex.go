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

// Entries returns the files in an index, by path. One that is damaged has none.
func Entries(data []byte) map[string]Entry {
	// The file does not say whether its hashes are SHA-1 or SHA-256.
	for _, hashBytes := range []int{20, 32} {
		if paths := parse(data, hashBytes); paths != nil {
			return paths
		}
	}
	return nil
}

// parse reads versions 2 to 4 of the format. It returns nil for anything else.
func parse(data []byte, hashBytes int) map[string]Entry {
	if len(data) < headerBytes || string(data[:4]) != "DIRC" {
		return nil
	}
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	if version < 2 || version > 4 {
		return nil
	}
	paths, path := map[string]Entry{}, ""
	for data = data[headerBytes:]; count > 0; count-- {
		at := statBytes + hashBytes + 2
		if len(data) < at+3 {
			return nil
		}
		flags := binary.BigEndian.Uint16(data[at-2:])
		if flags&extendedFlag != 0 {
			at += 2
		}
		dropped := len(path)
		if version == 4 { // a path shares its start with the one before
			dropped, at = number(data, at)
		}
		length := bytes.IndexByte(data[at:], 0)
		if length < 0 || dropped < 0 || dropped > len(path) {
			return nil
		}
		path = path[:len(path)-dropped] + string(data[at:at+length])
		if at += length + 1; version != 4 {
			at = (at + 7) &^ 7
		}
		if at > len(data) || min(len(path), lengthMask) != int(flags&lengthMask) {
			return nil
		}
		word := func(n int) uint32 { return binary.BigEndian.Uint32(data[4*n:]) }
		paths[path] = Entry{hex.EncodeToString(data[statBytes:][:hashBytes]), word(9), time.Unix(int64(word(2)), int64(word(3)))}
		data = data[at:]
	}
	return paths
}

// number reads git's integer of variable length, and returns where it ends.
func number(data []byte, at int) (n, end int) {
	for n = -1; at < len(data); {
		b := data[at]
		if n, at = (n+1)<<7|int(b&0x7f), at+1; b&0x80 == 0 {
			break
		}
	}
	return n, at
}
