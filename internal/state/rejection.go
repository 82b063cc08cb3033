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
