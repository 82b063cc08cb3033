// Package rename finds what was renamed or moved between two versions of a project, and
// brings the users of it up to date.
//
// A name is changed where it no longer means anything, and the new name would mean the
// renamed thing. So a namesake is left alone. Where the type of a value cannot be worked
// out, a use is doubtful, and is changed only if an error points at it. Comments are left
// as they are. It runs nothing and writes nothing.
package rename

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/workspace"
)

const maxFileBytes = 1 << 20

// A Project is a workspace's files with the edits so far. It implements spec.Files.
type Project struct {
	ctx     context.Context // a Project lives for one task
	ws      *workspace.Workspace
	folders map[string][]string // the files directly in each
	modules map[string][]string // the files of each; a folder of source may have none

	saved    map[string]string // as the workspace has them
	edited   map[string]string
	sources  map[string]*source
	mentions map[string][]string
	resolved map[specifierIn]string
}

type specifierIn struct{ from, specifier string }

// Open lists a workspace. It reads a file only once that is needed.
func Open(ctx context.Context, ws *workspace.Workspace) *Project {
	p := &Project{
		ctx: ctx, ws: ws, folders: map[string][]string{}, modules: map[string][]string{},
		saved: map[string]string{}, edited: map[string]string{},
		sources: map[string]*source{}, mentions: map[string][]string{}, resolved: map[specifierIn]string{},
	}
	for entry, err := range ws.Walk(ctx, ".", 0) {
		isFile := !entry.Dir && !entry.Link
		if err != nil || !isFile {
			continue
		}
		p.folders[path.Dir(entry.Path)] = append(p.folders[path.Dir(entry.Path)], entry.Path)
		language := lang.Of(entry.Path)
		if language == nil {
			continue
		}
		module := moduleOf(entry.Path)
		p.modules[module] = append(p.modules[module], entry.Path)
		for dir := path.Dir(entry.Path); language.Submodules && dir != "."; dir = path.Dir(dir) {
			p.modules[dir] = slices.Clip(p.modules[dir]) // a folder is a module even with no file of its own
		}
	}
	return p
}

func moduleOf(file string) string {
	if language := lang.Of(file); language != nil && language.ModuleOf != nil {
		return language.ModuleOf(file)
	}
	return strings.TrimSuffix(file, path.Ext(file))
}

// Has reports whether there is such a file.
func (p *Project) Has(name string) bool { return slices.Contains(p.folders[path.Dir(name)], name) }

// In returns the files directly in a folder.
func (p *Project) In(folder string) []string { return p.folders[folder] }

// Text returns a file's clean text, or "" if it cannot be read.
func (p *Project) Text(name string) string {
	if text, isEdited := p.edited[name]; isEdited {
		return text
	}
	if _, known := p.saved[name]; !known && p.Has(name) {
		p.saved[name] = read(p.ws, name)
	}
	return p.saved[name]
}

func read(ws *workspace.Workspace, name string) string {
	file, err := ws.Read(name)
	if err != nil || len(file.Bytes) > maxFileBytes {
		return ""
	}
	text, err := workspace.Decode(file.Bytes)
	if err != nil {
		return ""
	}
	return text.String()
}

// Mentioning returns the source files that may have a word.
func (p *Project) Mentioning(word string) []string {
	if _, known := p.mentions[word]; !known {
		matches, _, _ := p.ws.Search(p.ctx, workspace.Query{Pattern: regexp.QuoteMeta(word)}) // the pattern is valid
		var paths []string
		for _, m := range matches {
			paths = append(paths, m.Path)
		}
		p.mentions[word] = slices.DeleteFunc(slices.Compact(paths), func(name string) bool { return lang.Of(name) == nil })
	}
	paths := slices.AppendSeq(slices.Clone(p.mentions[word]), maps.Keys(p.edited))
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Edited returns the new text of each file that has been changed.
func (p *Project) Edited() map[string]string {
	texts := map[string]string{}
	for name, text := range p.edited {
		if tidy := lang.Of(name).Tidy; tidy != nil {
			text = tidy(p.saved[name], text)
			p.setText(name, text) // so that an error's line is a line of this text
		}
		texts[name] = text
	}
	return texts
}

func (p *Project) setText(name, text string) {
	p.edited[name] = text
	delete(p.sources, name)
}

// source returns a parsed file of a known language.
func (p *Project) source(name string) *source {
	if p.sources[name] == nil {
		p.sources[name] = parse(name, p.Text(name))
	}
	return p.sources[name]
}

// sourcesWith returns the files of one language that have a word.
func (p *Project) sourcesWith(word string, language *spec.Language) (all []*source) {
	for _, name := range p.Mentioning(word) {
		if lang.Of(name) == language && p.ctx.Err() == nil {
			all = append(all, p.source(name))
		}
	}
	return all
}

func (p *Project) hasModule(module string) bool {
	_, has := p.modules[module]
	return has
}

// resolve returns the module that a specifier in a file means today, or "" if it is none of the project's.
func (p *Project) resolve(s *source, specifier string) string {
	key := specifierIn{s.Path, specifier}
	if _, known := p.resolved[key]; !known {
		p.resolved[key] = first(s.language.Resolve(p, s.Path, specifier), func(module string) bool {
			isOwnLanguage := slices.ContainsFunc(p.modules[module], func(name string) bool { return lang.Of(name) == s.language })
			isFolder := s.language.Submodules && p.hasModule(module)
			return isOwnLanguage || isFolder
		})
	}
	return p.resolved[key]
}

// first returns the first item that matches, or the zero value.
func first[T any](items []T, match func(T) bool) (found T) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return found
}
