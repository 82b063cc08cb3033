package apply

import "time"

// maxLead is how far ahead of the clock a file's time is ever put.
const maxLead = 10 * time.Second

// outdate gives temp a later second than the file that it will replace. Python
// takes its cached bytecode for current while a source's size and whole second
// are the same, so an undo just after an apply would seem to do nothing. Waiting
// for the next second instead would slow every script.
func (w *Writer) outdate(name, temp string) {
	old, err := w.root.Lstat(name)
	if err != nil {
		return
	}
	staged, err := w.root.Lstat(temp)
	if err != nil {
		return
	}
	next := old.ModTime().Truncate(time.Second).Add(time.Second)
	if lead := next.Sub(staged.ModTime()); lead > 0 && lead <= maxLead {
		_ = w.root.Chtimes(temp, time.Time{}, next) // the bytes are right on a disk that refuses, too
	}
}
