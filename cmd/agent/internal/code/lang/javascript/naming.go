package javascript

import (
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

func naming() spec.Naming {
	return spec.Naming{
		ModuleOf: withoutExtension, Imports: imports, Exports: exports,
		Resolve: resolve, Specifier: specifier, WriteImport: writeImport,
		Alias: func(statement string) string {
			if (spec.Phrases{"import", "export"}).Start(statement) {
				return "$ as #"
			}
			return "$: #"
		},
	}
}

// withoutExtension makes one module of a.js, a.ts and a.d.ts, as a specifier does.
func withoutExtension(file string) string {
	if ext := path.Ext(file); extensions.Has(ext) {
		return strings.TrimSuffix(strings.TrimSuffix(file, ext), ".d")
	}
	return file
}

func isRelative(specifier string) bool { return strings.HasPrefix(specifier, ".") }

func resolve(files spec.Files, from, specifier string) (modules []string) {
	places := []string{path.Join(path.Dir(from), specifier)}
	if !isRelative(specifier) {
		places = aliased(files, from, specifier)
	}
	for _, place := range places {
		modules = append(modules, withoutExtension(place))
		if main := readManifest(files, place).Main; main != "" {
			modules = append(modules, withoutExtension(path.Join(place, main)))
		}
		modules = append(modules, path.Join(place, "index"))
	}
	return modules
}

type manifest struct{ Name, Main string }

func readManifest(files spec.Files, dir string) (m manifest) {
	if name := path.Join(dir, "package.json"); files.Has(name) {
		_ = json.Unmarshal([]byte(files.Text(name)), &m) // a broken one names nothing
	}
	return m
}

// A compiler's config may have comments, so it is not read as JSON.
var (
	pathAlias = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"([^"*]*)\*"\s*:\s*\[\s*"([^"*]*)\*"`) })
	baseURL   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"baseUrl"\s*:\s*"([^"]*)"`) })
)

// aliased returns the places that a specifier may mean by a config of the project's, or as its own name.
func aliased(files spec.Files, from, specifier string) (places []string) {
	for dir := path.Dir(from); ; dir = path.Dir(dir) {
		config := files.Text(path.Join(dir, "tsconfig.json")) + files.Text(path.Join(dir, "jsconfig.json"))
		base := dir
		if m := baseURL().FindStringSubmatch(config); m != nil {
			base = path.Join(dir, m[1])
			places = append(places, path.Join(base, specifier))
		}
		for _, m := range pathAlias().FindAllStringSubmatch(config, -1) {
			if rest, found := strings.CutPrefix(specifier, m[1]); found {
				places = append(places, path.Join(base, m[2]+rest))
			}
		}
		if rest, found := strings.CutPrefix(specifier, "@/"); found { // bundlers' configs are code, and most have this alias
			places = append(places, path.Join(dir, "src", rest))
		}
		if rest, found := strings.CutPrefix(specifier+"/", readManifest(files, dir).Name+"/"); found {
			places = append(places, path.Join(dir, rest))
		}
		if dir == "." {
			return places
		}
	}
}

func specifier(files spec.Files, from, now, like, was string) string {
	extension := strings.TrimPrefix(like, withoutExtension(like))
	if like == "" && files.Has(now+path.Ext(from)) {
		// A module that Node loads as it is must name the file in full.
		isTyped := strings.Contains(path.Ext(from), "ts")
		if !isTyped && !strings.Contains(files.Text(from), "module.exports") {
			extension = path.Ext(from)
		}
	}
	if extension == "" && path.Base(like) != "index" {
		now, was = strings.TrimSuffix(now, "/index"), strings.TrimSuffix(was, "/index")
	}
	if like != "" && !isRelative(like) {
		alias, folder := withoutCommonEnd(withoutExtension(like), was)
		if rest, inside := strings.CutPrefix(now, folder+"/"); inside || folder == "." {
			return path.Join(alias, rest) + extension
		}
	}
	relative, _ := filepath.Rel(path.Dir(from), now) // both lie in the project
	if relative = filepath.ToSlash(relative); !strings.HasPrefix(relative+"/", "../") && relative != "." {
		relative = "./" + relative
	}
	return relative + extension
}

func withoutCommonEnd(a, b string) (_, _ string) {
	for path.Base(a) == path.Base(b) && a != "." {
		a, b = path.Dir(a), path.Dir(b)
	}
	return a, b
}

func writeImport(f *syntax.File, specifier, local string, whole bool) string {
	quote, end := `"`, ""
	if strings.Count(f.Text, "'") > strings.Count(f.Text, `"`) {
		quote = "'"
	}
	if strings.Contains(f.Text, ";\n") {
		end = ";"
	}
	isModule := false
	for _, statement := range f.Root.Kids {
		isModule = isModule || f.Is(statement.Lo, "import", "export")
	}
	isModule = isModule || !spec.Phrases{"require(", "exports"}.In(f.Text)
	format := "const { %s } = require(%s)"
	switch {
	case isModule && whole:
		format = "import * as %s from %s"
	case isModule:
		format = "import { %s } from %s"
	case whole:
		format = "const %s = require(%s)"
	}
	return fmt.Sprintf(format, local, quote+specifier+quote) + end
}
