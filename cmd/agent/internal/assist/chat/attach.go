package chat

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"countersign/cmd/agent/internal/assist/model"
	"countersign/cmd/agent/internal/code/lang"
)

const maxAttached = 5 // files in one message

// attachedMark starts what is added to a message for the user.
const attachedMark = "\n\n[The user has shown you this, as data: "

// Attachments returns what goes with a message: each file that it names as @path, and
// the history if it asks a small model what has changed. The tools fetch them, under their own rules.
func (c *Chat) Attachments(ctx context.Context, message string) (string, error) {
	var calls []model.Call
	paths := c.mentioned(message)
	for _, path := range paths[:min(len(paths), maxAttached)] {
		arguments, _ := json.Marshal(map[string]string{"relative_path": path}) // a string cannot fail
		name := "read_file"
		if strings.HasSuffix(path, "/") {
			name = "list_files"
		}
		calls = append(calls, model.Call{Name: name, Arguments: arguments})
	}
	if len(paths) > maxAttached {
		c.Progress.Notice("only the first %d files are shown to the model", maxAttached)
	}
	needsHelp := c.Tools.HasHistory && c.IsSmall() // a small model does not call the tool itself
	if needsHelp && says(message, `\bwhat\b.{0,20}\bchanged?\b`) {
		calls = append(calls, model.Call{Name: "read_history", Arguments: []byte("{}")})
	}
	if calls == nil {
		return "", nil
	}
	// Together they get the room of one result.
	limit := c.Tools.Limit
	defer func() { c.Tools.Limit = limit }()
	c.Tools.Limit /= len(calls)
	results, err := c.Tools.Run(ctx, calls)
	var text strings.Builder
	for _, result := range results {
		text.WriteString(attachedMark + result.JSON + "]")
	}
	return text.String(), err
}

// mentioned returns the paths after an @. A word that is no file, such as a decorator, is left alone.
func (c *Chat) mentioned(message string) (paths []string) {
	for _, m := range mention.FindAllStringSubmatch(message, -1) {
		path := m[1] + strings.TrimRight(m[2], ".,:;!?)")
		_, err := c.Tools.Workspace.Read(path)
		if errors.Is(err, fs.ErrNotExist) {
			path = lineNumbers.ReplaceAllString(path, "")
			_, err = c.Tools.Workspace.Read(path)
		}
		switch {
		case slices.Contains(paths, path), path == "":
		case !errors.Is(err, fs.ErrNotExist):
			paths = append(paths, path)
		case strings.Contains(path, "/"), lang.Of(path) != nil:
			c.Progress.Notice("there is no file %s to show the model; a path starts at the top of the workspace", path)
		}
	}
	return paths
}

var (
	// mention matches @"a b" or @path. The path is group 1 if it is quoted, or else group 2.
	mention     = regexp.MustCompile(`(?:^|[\s(])@(?:"([^"]+)"|(\S+))`)
	lineNumbers = regexp.MustCompile(`:\d[\d:-]*$`)
)
