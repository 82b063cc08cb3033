package main

import (
	"context"
	"path"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/console"
	"countersign/workspace"
)

func chatCommands() []string {
	return []string{"/clear", "/diff", "/fix", "/help", "/model", "/pending", "/quit", "/tests"}
}

// completions returns what the last word of a line may become.
func (c conversation) completions(ctx context.Context, line string) (words []string) {
	word := console.LastWord(line)
	switch {
	case word == line && strings.HasPrefix(word, "/"):
		words = chatCommands()
	case line == "/tests "+word:
		words = c.tester.Scopes()
	default:
		return pathsLike(ctx, c.tools.Workspace, word)
	}
	return slices.DeleteFunc(words, func(w string) bool { return !strings.HasPrefix(w, word) })
}

// pathsLike returns the paths that start as word does. A hidden file is never among them.
func pathsLike(ctx context.Context, w *workspace.Workspace, word string) (words []string) {
	mention, isMention := strings.CutPrefix(word, "@")
	typed, quoted := strings.CutPrefix(mention, `"`)
	folder, start := path.Split(strings.ReplaceAll(typed, `\`, "/"))
	for entry, err := range w.Walk(ctx, path.Clean(folder), 1) {
		name := path.Base(entry.Path)
		if err != nil || !strings.HasPrefix(name, start) {
			continue
		}
		if start == "" && name[0] == '.' { // a dot file is offered only once its dot is typed
			continue
		}
		if entry.Dir {
			name += "/"
		}
		words = append(words, folder+name)
	}
	// If one choice needs quotes then all get them, so that they still start alike.
	hasSpace := func(name string) bool { return strings.Contains(name, " ") }
	if isMention && slices.ContainsFunc(words, hasSpace) {
		quoted = true
	}
	for i, name := range words {
		if quoted {
			name = quotePath(name)
		}
		if isMention {
			name = "@" + name
		}
		words[i] = name
	}
	return words
}

// quotePath leaves a folder's quote open, since more is to come.
func quotePath(name string) string {
	if strings.HasSuffix(name, "/") {
		return `"` + name
	}
	return `"` + name + `"`
}
