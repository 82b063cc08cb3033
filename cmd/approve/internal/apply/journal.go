package apply

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"countersign/proposal"
)

const journalVersion = 1

// ErrDamaged is wrapped by errors about a journal or undo data that cannot be
// read.
var ErrDamaged = errors.New("is damaged")

// A journal has what it takes to reverse one transaction. It is saved as one
// line of JSON and then the earlier bytes of each file. The journal of a
// finished apply is its undo data, and that of an undo its redo data.
type journal struct {
	Version  int      `json:"version"`
	Proposal string   `json:"proposal"`
	Undo     bool     `json:"undo,omitempty"`
	Redo     bool     `json:"redo,omitempty"`
	Serial   int      `json:"serial"`          // orders the undo data
	Nonce    string   `json:"nonce"`           // names the temporary files
	Made     []string `json:"made,omitempty"`  // folders to make, parents first
	Prune    []string `json:"prune,omitempty"` // folders to remove at the end, if empty
	Steps    []step   `json:"files"`
}

// A step takes one file from one content to another. The empty hash means that
// there is no file.
type step struct {
	Path   string  `json:"path"`
	Before string  `json:"sha256_before,omitempty"`
	After  string  `json:"sha256_after,omitempty"`
	Size   int     `json:"size"`             // of the earlier content
	Access *access `json:"access,omitempty"` // nil leaves it to the system

	before, after content // nil where there is no file
}

// access is a file's Unix mode and owner. Windows has only the write bits.
type access struct {
	Mode uint32 `json:"mode"`
	UID  int    `json:"uid"`
	GID  int    `json:"gid"`
}

func (s step) action() proposal.Action {
	switch {
	case s.Before == "":
		return proposal.ActionCreate
	case s.After == "":
		return proposal.ActionDelete
	}
	return proposal.ActionEdit
}

// temp returns the path at which step i's new bytes wait. It is beside the file,
// since a rename cannot cross disks.
func (j *journal) temp(i int) string {
	return path.Join(path.Dir(j.Steps[i].Path), fmt.Sprintf(".countersign-%s-%d.tmp", j.Nonce, i))
}

// head returns the journal's first line.
func (j *journal) head() ([]byte, error) {
	head, err := json.Marshal(j)
	return append(head, '\n'), err
}

// savedIn makes the steps take their earlier bytes from file, in which they
// start at offset.
func (j *journal) savedIn(file string, offset int64) {
	for i, s := range j.Steps {
		if s.Before != "" {
			j.Steps[i].before = inJournal(file, offset, s)
		}
		offset += int64(s.Size)
	}
}

func readJournal(file string) (*journal, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	j, headSize, err := parseJournal(f)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%s %w, or from a newer Countersign: %w", file, ErrDamaged, err)
	}
	j.savedIn(file, int64(headSize))
	return j, nil
}

// parseJournal checks the whole of a journal, but keeps only its first line in memory.
func parseJournal(r io.Reader) (j *journal, headSize int, err error) {
	in := bufio.NewReader(r)
	head, err := in.ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, 0, err
	}
	if j, err = parseHead(head); err != nil {
		return nil, 0, err
	}
	for _, s := range j.Steps {
		hash, size, err := copyHashed(io.Discard, io.LimitReader(in, int64(s.Size)))
		if err != nil {
			return nil, 0, err
		}
		hasCopy := s.Before != "" || s.Size > 0
		wrongHash := hasCopy && hash != s.Before
		if size != s.Size || wrongHash {
			return nil, 0, fmt.Errorf("its copy of %q does not have the hash that it names", s.Path)
		}
	}
	if _, err := in.ReadByte(); err == nil {
		return nil, 0, errors.New("it goes on past its last file")
	}
	return j, len(head), nil
}

func parseHead(head []byte) (*journal, error) {
	var j journal
	if err := json.Unmarshal(head, &j); err != nil {
		return nil, err
	}
	if j.Version != journalVersion {
		return nil, fmt.Errorf("it has format version %d, and this program knows only %d", j.Version, journalVersion)
	}
	hasNames := isHex(j.Proposal, 64) && isHex(j.Nonce, 16)
	hasWork := j.Serial >= 1 && len(j.Steps) > 0
	if !hasNames || !hasWork {
		return nil, errors.New("its first line is incomplete")
	}
	for _, s := range j.Steps {
		if !s.isWellFormed() {
			return nil, fmt.Errorf("its entry for %q is malformed", s.Path)
		}
	}
	return &j, nil
}

func (s step) isWellFormed() bool {
	if !fs.ValidPath(s.Path) || strings.Contains(s.Path, `\`) {
		return false
	}
	validAfter := s.After == "" || isHex(s.After, 64)
	return validAfter && s.Before != s.After
}

func isHex(s string, length int) bool {
	return len(s) == length && strings.Trim(s, "0123456789abcdef") == ""
}
