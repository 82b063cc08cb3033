package cmake

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"countersign/cmd/agent/internal/run/sandbox/mirror"
	"countersign/cmd/agent/internal/run/testrun"
)

// A warmBuild starts a build from the latest one that had no patch and succeeded.
// Build tools go by files' times, which miss a file that was put back from a backup.
// So a record says what the kept build was made from.
type warmBuild struct {
	store, root, build string // store is "" where there is no cache
	now                record
	ledger             mirror.Ledger
}

type record struct {
	Setup string            // all else that the build depends on
	Files map[string]string // a stamp for each of the workspace's, by path
}

func newWarmBuild(store, root, build, setup string) warmBuild {
	w := warmBuild{store: store, root: root, build: build, ledger: mirror.Ledger{}}
	for _, name := range append(buildVariables(), "PATH") {
		setup += "\n" + os.Getenv(name)
	}
	w.now = record{Setup: fmt.Sprintf("%x", sha256.Sum256([]byte(build+setup))), Files: stamps(root)}
	return w
}

func (w warmBuild) recordFile() string { return filepath.Join(w.store, "record.json") }
func (w warmBuild) files() string      { return filepath.Join(w.store, "build") }

// restore brings the kept build, if it can be made right, and dates the files that
// have changed since so that they are built again.
func (w warmBuild) restore() error {
	var kept record
	data, _ := os.ReadFile(w.recordFile())
	_ = json.Unmarshal(data, &kept) // without a whole record, the setups differ
	changed := changes(kept.Files, w.now.Files)
	if w.store == "" || kept.Setup != w.now.Setup {
		return nil
	}
	if slices.ContainsFunc(changed, w.needsFreshBuild) {
		return nil
	}
	if _, err := w.ledger.Sync(context.Background(), w.files(), w.build, mirror.Filter{}); err != nil {
		return err
	}
	now := time.Now()
	for _, name := range changed {
		if w.now.Files[name] != "" && os.Chtimes(filepath.Join(w.root, name), now, now) != nil {
			return mirror.Remove(w.build)
		}
	}
	return nil
}

// saveAfter builds, and keeps the result unless a part of it went into the source tree.
// That part is thrown away, and a build that seemed done would not make it again.
func (w warmBuild) saveAfter(build func() error) error {
	before := stamps(w.root)
	if err := build(); err != nil {
		return err
	}
	if w.store == "" || !maps.Equal(before, stamps(w.root)) {
		return nil
	}
	return w.save()
}

// save writes the record last, so half a copy is never used.
func (w warmBuild) save() error {
	data, err := json.Marshal(w.now)
	err = errors.Join(err, mirror.Remove(w.recordFile()))
	if err != nil {
		return err
	}
	if _, err := w.ledger.Sync(context.Background(), w.build, w.files(), mirror.Filter{}); err != nil {
		return err
	}
	return os.WriteFile(w.recordFile(), data, 0o600)
}

// needsFreshBuild reports whether a new date is not enough for a changed file. CMake
// remembers what a script once set, and a program that the user built into the source
// tree would pass for ours.
func (w warmBuild) needsFreshBuild(name string) bool {
	ext := strings.ToLower(filepath.Ext(name))
	if isScript(filepath.ToSlash(name)) || slices.Contains([]string{".o", ".obj", ".a", ".lib", ".so", ".dylib", ".dll", ".exe"}, ext) {
		return true
	}
	info, err := os.Stat(filepath.Join(w.root, name))
	isExecutable := err == nil && info.Mode()&0o111 != 0
	return isExecutable && !isCode(name)
}

func isCode(name string) bool {
	return isSource(name) || slices.Contains([]string{".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".in"}, filepath.Ext(name))
}

func changes(before, after map[string]string) (names []string) {
	for name, stamp := range after {
		if before[name] != stamp {
			names = append(names, name)
		}
	}
	for name := range before {
		if _, remains := after[name]; !remains {
			names = append(names, name)
		}
	}
	return names
}

// stamps returns a stamp for each file of the workspace, outside builds and hidden
// folders. A stamp is a hash for code, and the size and time for any other file.
func stamps(root string) map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, _ error) error { // what cannot be read is not built
		switch {
		case name == root:
		case !entry.IsDir():
			files[name[len(root)+1:]] = stampOf(name)
		case strings.HasPrefix(entry.Name(), ".") || testrun.Exists(filepath.Join(name, cacheFile)):
			return fs.SkipDir
		}
		return nil
	})
	return files
}

// stampOf returns "" for what is no file.
func stampOf(name string) string {
	info, err := os.Stat(name)
	switch {
	case err != nil || !info.Mode().IsRegular():
		return ""
	case isCode(name) || isScript(filepath.ToSlash(name)):
		data, _ := os.ReadFile(name)
		return fmt.Sprintf("%x", sha256.Sum256(data))
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}
