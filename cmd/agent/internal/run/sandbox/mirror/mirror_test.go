package mirror

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func write(dir, name, text string) error {
	name = filepath.Join(dir, name)
	return errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644))
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil {
			data, _ := os.ReadFile(filepath.Join(dir, name))
			all[name] = entry.Type().String() + string(data)
		}
		return err
	}))
	return all
}

func stamp(t *testing.T, name string) Stamp {
	t.Helper()
	info, err := os.Lstat(name)
	must(t, err)
	return StampOf(info)
}

func settle(t *testing.T, name string) {
	for !stamp(t, name).Settled() {
		time.Sleep(5 * time.Millisecond)
	}
}

func TestSyncUndoesAnyDamage(t *testing.T) {
	src, outside := t.TempDir(), t.TempDir()
	must(t, write(src, "dir/a", "one"), write(src, "other/a", "two"), write(outside, "a", "safe"))
	settle(t, filepath.Join(src, "other/a"))
	damage := map[string]func(dst string) error{
		"stray":   func(dst string) error { return write(dst, "dir/new/b", "") },
		"removed": func(dst string) error { return os.RemoveAll(dst) },
		"file for folder": func(dst string) error {
			return errors.Join(os.RemoveAll(dst+"/dir"), write(dst, "dir", ""))
		},
		"folder for file": func(dst string) error { return errors.Join(os.Remove(dst+"/dir/a"), write(dst, "dir/a/b", "")) },
		"swapped": func(dst string) error {
			return errors.Join(os.Rename(dst+"/dir", dst+"/x"), os.Rename(dst+"/other", dst+"/dir"), os.Rename(dst+"/x", dst+"/other"))
		},
	}
	if runtime.GOOS != "windows" {
		damage["link for folder"] = func(dst string) error { return errors.Join(os.RemoveAll(dst+"/dir"), os.Symlink(outside, dst+"/dir")) }
		damage["locked"] = func(dst string) error {
			return errors.Join(write(dst, "dir/new/b", ""), os.Chmod(dst+"/dir/new", 0), os.Chmod(dst+"/dir", 0))
		}
		damage["same size and time"] = func(dst string) error {
			settle(t, dst+"/dir/a")
			was := time.Unix(0, stamp(t, dst+"/dir/a").Modified)
			return errors.Join(write(dst, "dir/a", "ONE"), os.Chtimes(dst+"/dir/a", was, was))
		}
	}
	for name, harm := range damage {
		dst, ledger := t.TempDir(), Ledger{}
		_, err := ledger.Sync(t.Context(), src, dst, Filter{})
		must(t, err, harm(dst))
		changed, err := ledger.Sync(t.Context(), src, dst, Filter{})
		got := contents(t, dst)
		isRestored := err == nil && maps.Equal(got, contents(t, src))
		if changed || !isRestored {
			t.Errorf("%s: error %v, source changed %v, copy %v", name, err, changed, got)
		}
	}
	if got := contents(t, outside)["a"]; got != "----------safe" {
		t.Errorf("a file outside became %q", got)
	}
}

func TestSyncCopiesOnlyWhatChanged(t *testing.T) {
	src, dst, ledger := t.TempDir(), t.TempDir(), Ledger{}
	must(t, write(src, "edited", "one"), write(src, "omitted", ""), write(dst, "spared", "kept"), write(src, "same", "one"))
	settle(t, src+"/same")
	filter := Filter{Spare: "spared", Entry: func(rel string, _ fs.DirEntry) Action {
		return map[string]Action{"omitted": Omit}[rel]
	}}
	_, err := ledger.Sync(t.Context(), src, dst, filter)
	must(t, err, write(src, "edited", "two"))
	first := stamp(t, dst+"/same")
	settle(t, dst+"/same")
	changed, err := ledger.Sync(t.Context(), src, dst, filter)
	must(t, err, write(dst, "edited", "mine"))

	leftAlone := stamp(t, dst+"/same") == first && first.Modified == stamp(t, src+"/same").Modified
	if !changed || !leftAlone {
		t.Errorf("changed is %v; the unchanged file went from %v to %v", changed, first, stamp(t, dst+"/same"))
	}
	got := contents(t, dst)
	obeysFilter := got["omitted"] == "" && got["spared"] != ""
	if !obeysFilter || contents(t, src)["edited"] != "----------two" {
		t.Errorf("the copy is %v, and the source %v", got, contents(t, src))
	}
}
