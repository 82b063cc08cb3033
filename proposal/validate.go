package proposal

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

const maxPath = 4096

func (p *Proposal) validate() error {
	switch p.Trial.Verdict {
	case Passes, Improves, NoChange, Breaks, DropsTests, GamesTests, NotTested:
	default:
		return fmt.Errorf("unknown verdict %q", p.Trial.Verdict)
	}
	isTooLong := func(e Effect) bool { return max(len(e.Call), len(e.Before), len(e.After)) > MaxEffectText }
	if len(p.Trial.Effects) > MaxEffects || slices.ContainsFunc(p.Trial.Effects, isTooLong) {
		return fmt.Errorf("it may have at most %d effects, with %d bytes in each part", MaxEffects, MaxEffectText)
	}
	if len(p.Changes) == 0 {
		return errors.New("it changes no file")
	}
	if len(p.Changes) > MaxFiles {
		return fmt.Errorf("it changes %d files, over the limit of %d", len(p.Changes), MaxFiles)
	}
	for _, c := range p.Changes {
		if err := c.validate(); err != nil {
			return err
		}
	}
	return checkDistinct(p.Changes)
}

// checkDistinct refuses paths that would be one file, or a file and its folder, on a
// disk that ignores case or the way an accent is composed. It does so on every
// system, since a proposal travels.
func checkDistinct(changes []Change) error {
	key := func(p string) string { return strings.ToLower(strings.ToUpper(norm.NFC.String(p))) }
	seen := map[string]string{}
	for _, c := range changes {
		if other, ok := seen[key(c.Path)]; ok {
			return fmt.Errorf("%q and %q are one file on a disk that ignores case", other, c.Path)
		}
		seen[key(c.Path)] = c.Path
	}
	for _, c := range changes {
		for dir := path.Dir(key(c.Path)); dir != "."; dir = path.Dir(dir) {
			if other, ok := seen[dir]; ok {
				return fmt.Errorf("%q is a file, and also the folder of %q", other, c.Path)
			}
		}
	}
	return nil
}

func (c Change) validate() error {
	if len(c.Path) > maxPath {
		return fmt.Errorf("a path is over the limit of %d bytes", maxPath)
	}
	namesFile := fs.ValidPath(c.Path) && c.Path != "."
	if !namesFile || strings.ContainsAny(c.Path, "\\\x00") {
		return fmt.Errorf("%q is not a clean relative path with forward slashes", c.Path)
	}
	var hashesFit, editsFit bool
	switch c.Action {
	case ActionEdit:
		hashesFit = isHash(c.Before) && isHash(c.After)
		editsFit = len(c.Edits) > 0
	case ActionCreate:
		hashesFit = c.Before == "" && isHash(c.After)
		editsFit = len(c.Edits) == 1 && c.Edits[0].Old == ""
	case ActionDelete:
		hashesFit = isHash(c.Before) && c.After == ""
		editsFit = len(c.Edits) == 0
	default:
		return fmt.Errorf("%s: unknown action %q", c.Path, c.Action)
	}
	if !hashesFit || !editsFit {
		return fmt.Errorf("%s: its hashes and edits do not fit the action %q", c.Path, c.Action)
	}
	if c.Before == c.After {
		return fmt.Errorf("%s: the change changes nothing", c.Path)
	}
	for _, e := range c.Edits {
		if max(len(e.Old), len(e.New)) > MaxEditText {
			return fmt.Errorf("%s: an edit's text is over the limit of %d KiB", c.Path, MaxEditText>>10)
		}
	}
	return nil
}

func isHash(s string) bool { return len(s) == 64 && isHex(s) }

func isHex(s string) bool { return strings.Trim(s, "0123456789abcdef") == "" }
