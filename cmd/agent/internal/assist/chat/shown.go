package chat

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/assist/model"
)

// Shown returns the files whose text the conversation holds, whole or in part.
func (c *Chat) Shown() []string {
	shown := slices.Collect(maps.Keys(c.Tools.Guard.Seen()))
	for _, message := range c.history.messages {
		results := strings.Split(message.Content, attachedMark)[1:]
		if message.Role == model.Tool {
			results = []string{message.Content}
		}
		for _, result := range results {
			shown = append(shown, quotedFiles(result)...)
		}
	}
	slices.Sort(shown)
	return slices.Compact(shown)
}

var (
	matchedFile = regexp.MustCompile(`^(.+?):\d+:`)
	diffedFile  = regexp.MustCompile(`(?m)^(?:--- a|\+\+\+ b)/(.+)$`)
)

// quotedFiles returns the files that the result of a search or a diff quotes. The guard knows of all other reads.
func quotedFiles(result string) (paths []string) {
	var fields struct {
		Matches []string
		Diff    string
	}
	_ = json.NewDecoder(strings.NewReader(result)).Decode(&fields) // another tool's result has neither
	for _, match := range fields.Matches {
		if m := matchedFile.FindStringSubmatch(match); m != nil {
			paths = append(paths, m[1])
		}
	}
	for _, m := range diffedFile.FindAllStringSubmatch(fields.Diff, -1) {
		paths = append(paths, m[1])
	}
	return paths
}
