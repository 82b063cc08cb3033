package apply

import "time"

// maxLead is how far ahead of the clock a file's time is ever put.
const maxLead = 10 * time.Second

// ensureNewer gives temp a modification time at least one whole second later than that
// of the file it will replace. Python reuses its cached bytecode while a source file
// has the same size and the same second, so an undo just after an apply would seem to
// do nothing. Waiting for the next second instead would slow every script.
func (w *Writer) ensureNewer(name, temp string) {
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
		_ = w.root.Chtimes(temp, time.Time{}, next) // if the disk refuses, the bytes are still right
	}
}
