// Package library describes a few definitions of an installed package, for a model that has
// to call them.
//
// It reads outside the workspace, so it reads little: source files of one language, under
// one package's own folder, through the same confined view as a workspace. It gives out
// only signatures, the start of their documentation, and names.
package library

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/rename"
	"countersign/internal/safetext"
	"countersign/workspace"
)

// These bound what is read, and what is given out.
const (
	maxFiles     = 2000
	maxBytes     = 16 << 20
	maxNames     = 3
	maxNearest   = 6
	maxSignature = 400 // characters
	maxDoc       = 300
)

// A Query asks about some names that code uses.
type Query struct {
	Root     string   // an absolute folder
	Sources  []string // the package's files and folders in it
	Language *spec.Language
	Names    []string // the likeliest to be at fault first
	Said     []string // the words of the error, which may name the class that was asked
}

// Describe returns a few lines on each name: its definition, or else the nearest names. It returns "" if it can read nothing.
func Describe(ctx context.Context, q Query) string {
	all := read(ctx, q)
	if all == nil {
		return ""
	}
	// If the error names a class, its members are the ones that count.
	var owned []rename.Described
	for _, d := range all {
		if d.Owner != "" && slices.Contains(q.Said, d.Owner) {
			owned = append(owned, d)
		}
	}
	var text strings.Builder
	var done []string
	for _, name := range q.Names {
		if len(done) < maxNames && !slices.Contains(done, name) {
			done = append(done, name)
			text.WriteString(describe(name, all, owned, slices.Contains(q.Said, name)))
		}
	}
	return text.String()
}

func describe(name string, all, owned []rename.Described, isAtFault bool) string {
	hasName := func(d rename.Described) bool { return d.Name == name }
	if i := slices.IndexFunc(owned, hasName); i >= 0 {
		return definition(owned[i])
	}
	found := slices.DeleteFunc(slices.Clone(all), func(d rename.Described) bool { return !hasName(d) })
	// The one that is documented at most length is the public one, as a rule.
	slices.SortStableFunc(found, func(a, b rename.Described) int { return cmp.Compare(len(b.Doc), len(a.Doc)) })
	text := ""
	switch {
	case isAtFault && owned != nil:
		text = fmt.Sprintf("%s has no %s. Its nearest names: %s\n", owned[0].Owner, name, nearest(name, owned))
	case isAtFault && len(found) == 0:
		text = fmt.Sprintf("There is no %s. The nearest names: %s\n", name, nearest(name, all))
	}
	if len(found) > 0 {
		text += definition(found[0])
	}
	return text
}

func definition(d rename.Described) string {
	text := safetext.Cut(strings.TrimPrefix(d.Owner+"."+d.Signature, "."), maxSignature) + "\n"
	if doc := strings.Join(strings.Fields(d.Doc), " "); doc != "" {
		text += "    " + safetext.Cut(doc, maxDoc) + "\n"
	}
	return text
}

func nearest(name string, among []rename.Described) string {
	likeness := map[string]float64{}
	var names []string
	for _, d := range among {
		if _, known := likeness[d.Name]; !known && !strings.HasPrefix(d.Name, "_") {
			likeness[d.Name] = smetrics.JaroWinkler(strings.ToLower(name), strings.ToLower(d.Name), 0.7, 4)
			names = append(names, d.Name)
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(likeness[b], likeness[a]) })
	return strings.Join(names[:min(len(names), maxNearest)], ", ")
}

func read(ctx context.Context, q Query) (all []rename.Described) {
	ws, err := workspace.Open(q.Root)
	if err != nil || q.Language == nil {
		return nil
	}
	defer ws.Close()
	files, size := 0, 0
	add := func(name string) {
		isWanted := lang.Of(name) == q.Language && !lang.IsTest(name)
		hasRoom := files < maxFiles && size < maxBytes
		if !isWanted || !hasRoom {
			return
		}
		if file, err := ws.Read(name); err == nil && file.Path == name { // a link may lead to another package
			files++
			size += len(file.Bytes)
			all = append(all, rename.Describe(name, string(file.Bytes))...)
		}
	}
	for _, source := range q.Sources {
		add(source)
		if resolved, err := ws.Resolve(source); err != nil || resolved != source {
			continue
		}
		for entry, err := range ws.Walk(ctx, source, 0) {
			if err == nil && !entry.Dir {
				add(entry.Path)
			}
		}
	}
	return all
}
