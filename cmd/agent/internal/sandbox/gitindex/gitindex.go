// Package gitindex gives the sandbox the entries of git's index.
package gitindex

import "countersign/internal/gitindex"

// An Entry is what the index notes of a file.
type Entry = gitindex.Entry

// Entries returns the files in an index, by path.
func Entries(data []byte) map[string]Entry { return gitindex.Entries(data) }
