package console

import (
	"os"
	"strings"

	"countersign/internal/safetext"
	"countersign/internal/state"
)

const maxHistory = 500

// history is the user's earlier lines, oldest first. With a path it lasts from
// one run to the next. It is a convenience, so its file's errors are ignored.
type history struct {
	path  string
	lines []string
}

func loadHistory(path string) *history {
	data, _ := os.ReadFile(path)
	return &history{path, strings.FieldsFunc(safetext.Block(string(data)), func(r rune) bool { return r == '\n' })}
}

func (h *history) Add(line string) {
	isRepeat := h.Len() > 0 && h.At(0) == line
	if strings.TrimSpace(line) == "" || isRepeat {
		return
	}
	h.lines = append(h.lines[max(len(h.lines)+1-maxHistory, 0):], line)
	if h.path != "" {
		_ = state.WriteFile(h.path, []byte(strings.Join(h.lines, "\n")+"\n"))
	}
}

func (h *history) Len() int { return len(h.lines) }

func (h *history) At(i int) string { return h.lines[len(h.lines)-1-i] }
