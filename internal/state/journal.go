package state

import (
	"os"

	"github.com/gofrs/flock"
)

// Journal returns the path of the journal of an apply or undo that is not done.
func (d Dir) Journal() string { return d.Path("journal") }

// Lock returns the path of the file that approve locks.
func (d Dir) Lock() string { return d.Path("lock") }

// Undo returns the folder of the undo data.
func (d Dir) Undo() string { return d.Path("undo") }

// Redo returns the folder of the redo data.
func (d Dir) Redo() string { return d.Path("redo") }

// Applied returns the folder of the proposals that have undo or redo data.
func (d Dir) Applied() string { return d.Path("applied") }

// Interrupted reports whether there is a journal that no approve is working on.
func (d Dir) Interrupted() bool {
	if !d.hasJournal() {
		return false
	}
	lock := flock.New(d.Lock())
	defer lock.Close()
	if free, err := lock.TryRLock(); err == nil && !free {
		return false
	}
	return d.hasJournal() // its approve may have finished meanwhile
}

func (d Dir) hasJournal() bool {
	_, err := os.Lstat(d.Journal())
	return err == nil
}
