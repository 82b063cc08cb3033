package proposal

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"countersign/internal/state"
)

// A Store keeps pending proposals in one folder, a file for each, named by its
// ID. Several processes may use it at once.
type Store struct{ dir string }

// NewStore returns the store in dir, which is made when it is first written to.
func NewStore(dir string) *Store { return &Store{dir: dir} }

func (s *Store) path(id string) (string, error) {
	if !isHash(id) {
		return "", fmt.Errorf("%q is not a whole proposal ID", id)
	}
	return filepath.Join(s.dir, id+".json"), nil
}

// Put stores p and returns its ID.
func (s *Store) Put(p *Proposal) (string, error) {
	data, err := p.Marshal()
	if err != nil {
		return "", err
	}
	id := p.ID()
	path, err := s.path(id)
	if err != nil {
		return "", err
	}
	return id, state.WriteFile(path, data)
}

// IDs returns the whole IDs that start with prefix, oldest first.
func (s *Store) IDs(prefix string) ([]string, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var ids []string
	made := map[string]time.Time{}
	for _, entry := range entries {
		id, ok := strings.CutSuffix(entry.Name(), ".json")
		isProposal := ok && isHash(id)
		if !isProposal || !strings.HasPrefix(id, prefix) {
			continue
		}
		// An entry without information was removed a moment ago.
		if info, err := entry.Info(); err == nil {
			ids = append(ids, id)
			made[id] = info.ModTime()
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return cmp.Or(made[a].Compare(made[b]), cmp.Compare(a, b)) })
	return ids, nil
}

// Get returns the proposal with this whole ID. The error wraps fs.ErrNotExist
// if there is none, and ErrInvalid if the stored content has another ID.
func (s *Store) Get(id string) (*Proposal, error) {
	path, err := s.path(id)
	if err != nil {
		return nil, err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if err != nil {
		return nil, err
	}
	doc, err := parse(data)
	if err != nil {
		return nil, err
	}
	if doc.ID != id {
		return nil, fmt.Errorf("%w: the file for %s holds another proposal", ErrInvalid, ShortID(id))
	}
	return &doc.Proposal, nil
}

// Remove drops the proposal with this whole ID, if it is there.
func (s *Store) Remove(id string) error {
	path, err := s.path(id)
	if err != nil {
		return err
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
