package main

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// A reply is what the server answered to one request, and when.
type reply struct {
	Status      int           `json:"status"`
	ContentType string        `json:"content_type"`
	Lines       []replyLine   `json:"lines"`
	Took        time.Duration `json:"took"`
	Cut         bool          `json:"cut"` // the client left before the end
}

type replyLine struct {
	At   time.Duration `json:"at"`
	Text string        `json:"text"`
}

// spending is what a system has asked of the model.
type spending struct {
	Calls        int `json:"calls"`
	Replayed     int `json:"replayed"`
	PromptTokens int `json:"prompt_tokens"`
	ReplyTokens  int `json:"reply_tokens"`
}

// add counts the lines of a reply that were delivered. Only the last has the
// server's counts, so one that was cut short is a token a line, and no prompt.
func (u *spending) add(lines []replyLine) {
	u.Calls++
	if last, ended := lastOf(lines); ended {
		u.PromptTokens += last.PromptTokens
		u.ReplyTokens += last.ReplyTokens
	} else {
		u.ReplyTokens += len(lines)
	}
}

type lastLine struct {
	Done         bool `json:"done"`
	PromptTokens int  `json:"prompt_eval_count"`
	ReplyTokens  int  `json:"eval_count"`
}

func lastOf(lines []replyLine) (last lastLine, ended bool) {
	ended = len(lines) > 0 && json.Unmarshal([]byte(lines[len(lines)-1].Text), &last) == nil && last.Done
	return last, ended
}

// volatile matches what differs between two runs of the same tests, in JSON.
var volatile = regexp.MustCompile(`in \d+\.\d+s|\(\d+\.\d+m?s\)|\\t\d+\.\d+s|duration_ms:? [\d.]+|0x[0-9a-f]{9,}|Current date: [\d-]+|' \(\d+\) panicked`)

// requestKey is the same for requests that differ only in times and addresses.
func requestKey(model, path string, body []byte) string {
	return hash(model + "\n" + path + "\n" + string(volatile.ReplaceAll(body, nil)))
}

// readJSON reports whether the file is there.
func readJSON(path string, value any) (bool, error) {
	b, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if err := json.Unmarshal(b, value); err != nil {
		return false, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return true, nil
}

// writeJSON leaves a whole file or none, even if the run is killed.
func writeJSON(path string, value any) error {
	b, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := writeFiles(filepath.Dir(path), map[string]string{filepath.Base(path) + ".part": string(b) + "\n"}); err != nil {
		return err
	}
	return os.Rename(path+".part", path)
}
