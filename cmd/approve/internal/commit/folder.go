package commit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"countersign/cmd/approve/internal/apply"
	"countersign/proposal"
)

// The script and approve meet in a temporary folder, which holds:
//
//	repository                 the top of the working tree, and a slash
//	message                    the commit's message
//	files/N/path               a file's path from that top, and a slash
//	files/N/before, after      its two versions in the proposal
//	files/N/committed, staged  its versions in git, which the script adds
//
// A version in which the file does not exist is left out.

// Unpack fills the empty folder work for the script. The changes were made in the
// workspace dir, and top is the top of the git working tree that holds them.
func Unpack(work, top, dir, message string, changes []apply.Change) error {
	if entries, err := os.ReadDir(work); err != nil || len(entries) > 0 {
		return fmt.Errorf("%s is not an empty folder", work)
	}
	err := errors.Join(
		present(filepath.ToSlash(top)+"/").save(work, "repository"),
		present(message).save(work, "message"))
	if err != nil {
		return err
	}
	for i, change := range changes {
		if err := unpackFile(filepath.Join(work, "files", strconv.Itoa(i)), top, dir, change); err != nil {
			return err
		}
	}
	return nil
}

func unpackFile(folder, top, dir string, change apply.Change) error {
	path, err := filepath.Rel(top, filepath.Join(dir, change.Path))
	if err != nil {
		return err
	}
	before, after, err := change.Bytes()
	if err != nil {
		return err
	}
	return errors.Join(
		os.MkdirAll(folder, 0o700),
		present(filepath.ToSlash(path)+"/").save(folder, "path"),
		version{string(before), change.Action != proposal.ActionCreate}.save(folder, "before"),
		version{string(after), change.Action != proposal.ActionDelete}.save(folder, "after"))
}

// An EntangledError says that a change cannot be parted from the user's own edits.
type EntangledError struct {
	Path   string // from the top of the working tree
	Why    string
	Staged bool // the edits are staged ones, and the commit itself could be made
}

func (e *EntangledError) Error() string {
	if e.Staged {
		return fmt.Sprintf("the proposal cannot be parted from what is staged in %s", e.Path)
	}
	return fmt.Sprintf("the proposal cannot be committed apart from your own edits to %s: %s", e.Path, e.Why)
}

// Merge makes the proposal's change to the committed and the staged version of each
// file in work. Where it cannot, it returns an *EntangledError.
func Merge(work string) error {
	files, err := os.ReadDir(filepath.Join(work, "files"))
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := mergeFile(filepath.Join(work, "files", file.Name())); err != nil {
			return err
		}
	}
	return nil
}

func mergeFile(folder string) error {
	read := map[string]version{}
	for _, name := range []string{"path", "before", "after", "committed", "staged"} {
		data, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		read[name] = version{string(data), err == nil}
	}
	path := strings.TrimSuffix(read["path"].text, "/")
	committed, err := carryOver(read["before"], read["after"], read["committed"])
	if err != nil {
		return &EntangledError{Path: path, Why: err.Error()}
	}
	staged, err := carryOver(read["before"], read["after"], read["staged"])
	if err != nil && read["staged"].exists { // if the user has staged the file's removal, that stays staged
		return &EntangledError{Path: path, Staged: true}
	}
	return errors.Join(committed.save(folder, "committed"), staged.save(folder, "staged"))
}

func (v version) save(folder, name string) error {
	if !v.exists {
		return os.RemoveAll(filepath.Join(folder, name))
	}
	return os.WriteFile(filepath.Join(folder, name), []byte(v.text), 0o600)
}
