package apply

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
)

// A content writes out the bytes of one version of a file, and fails if they do not
// have the expected hash. A step holds a content rather than bytes, so that a
// transaction needs no more memory than its largest file.
type content func(io.Writer) error

func inMemory(data []byte) content {
	return func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	}
}

// inWorkspace is the content of the file that s starts from, while it is still there.
func (w *Writer) inWorkspace(s step) content {
	return func(out io.Writer) error {
		f, err := w.root.Open(s.Path)
		if os.IsNotExist(err) {
			return &StaleError{s.Path, Missing}
		} else if err != nil {
			return err
		}
		defer f.Close()
		hash, size, err := copyHashed(out, io.LimitReader(f, int64(s.Size)+1))
		differs := hash != s.Before || size != s.Size
		if err == nil && differs {
			return &StaleError{s.Path, Changed}
		}
		return err
	}
}

// inJournal is the content of the file that s starts from, as saved in a journal
// or in undo data.
func inJournal(file string, offset int64, s step) content {
	return func(out io.Writer) error {
		f, err := os.Open(file)
		if err != nil {
			return err
		}
		defer f.Close()
		hash, _, err := copyHashed(out, io.NewSectionReader(f, offset, int64(s.Size)))
		if err == nil && hash != s.Before {
			return fmt.Errorf("%s %w: its copy of %q has changed", file, ErrDamaged, s.Path)
		}
		return err
	}
}

func copyHashed(out io.Writer, in io.Reader) (hash string, size int, err error) {
	sum := sha256.New()
	n, err := io.Copy(io.MultiWriter(sum, out), in)
	return hex.EncodeToString(sum.Sum(nil)), int(n), err
}
