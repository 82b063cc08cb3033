package main

import (
	"context"
	"path"
	"slices"
	"strings"
)

func chatCommands() []string {
	return []string{"/clear", "/diff", "/fix", "/help", "/model", "/pending", "/quit", "/tests"}
}

// completions returns what the last word of a line may become. A hidden file is never among them.
func (s *session) completions(ctx context.Context, line string) (words []string) {
	word := line[strings.LastIndexByte(line, ' ')+1:]
	switch {
	case word == line && strings.HasPrefix(word, "/"):
		words = chatCommands()
	case line == "/tests "+word:
		words = s.tester.Scopes()
	default:
		return s.pathsLike(ctx, word)
	}
	return slices.DeleteFunc(words, func(w string) bool { return !strings.HasPrefix(w, word) })
}

func (s *session) pathsLike(ctx context.Context, word string) (words []string) {
	mention, isMention := strings.CutPrefix(word, "@")
	typed := strings.TrimPrefix(mention, `"`)
	folder, start := path.Split(strings.ReplaceAll(typed, `\`, "/"))
	for entry, err := range s.tools.Workspace.Walk(ctx, path.Clean(folder), 1) {
		name := path.Base(entry.Path)
		if err != nil || !strings.HasPrefix(name, start) || start == "" && name[0] == '.' {
			continue
		}
		if entry.Dir {
			name += "/"
		}
		if name = folder + name; typed != mention || isMention && strings.Contains(name, " ") {
			name = `"` + name + `"`
		}
		words = append(words, word[:len(word)-len(mention)]+name)
	}
	return words
}
