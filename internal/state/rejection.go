package state

import "os"

// Rejection returns the path of the file which says that the edits with this key were rejected.
func (d Dir) Rejection(key string) string { return d.Path("rejected", key) }

// Reject remembers that the user has rejected the edits with this key.
func (d Dir) Reject(key string) error { return WriteFile(d.Rejection(key), nil) }

// WasRejected reports whether the user has rejected the edits with this key.
func (d Dir) WasRejected(key string) bool {
	_, err := os.Stat(d.Rejection(key))
	return err == nil
}

// NoteRevert keeps the key of the latest patch that undoes one of the user's hunks.
func (d Dir) NoteRevert(hunk, patch string) error {
	return WriteFile(d.Path("reverts", hunk), []byte(patch))
}

// RevertOf returns what NoteRevert has kept for a hunk, or "".
func (d Dir) RevertOf(hunk string) (patch string) {
	key, _ := os.ReadFile(d.Path("reverts", hunk))
	return string(key)
}
