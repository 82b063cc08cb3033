// Package audit is the append-only record of what agent and approve did, in
// JSON Lines.
//
// It holds hashes and sizes, never a file's content, and masks what looks like
// a secret. It is a record for its owner, and does not resist tampering by them.
package audit

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"countersign/proposal"
)

// An Entry is one line of the log.
type Entry struct {
	Version  int               `json:"v"`
	Time     time.Time         `json:"time"`
	Program  string            `json:"program"`
	Event    string            `json:"event"`
	Call     string            `json:"call,omitempty"` // pairs a tool_call with its tool_result
	Tool     string            `json:"tool,omitempty"`
	Args     map[string]string `json:"args,omitempty"`
	Status   string            `json:"status,omitempty"`
	Bytes    int               `json:"bytes,omitempty"`
	Proposal string            `json:"proposal,omitempty"`
	Verdict  proposal.Verdict  `json:"verdict,omitempty"`
	Files    []File            `json:"files,omitempty"`
	Detail   string            `json:"detail,omitempty"`
}

// A File is a change without its content.
type File struct {
	Path   string          `json:"path"`
	Action proposal.Action `json:"action"`
	Before string          `json:"sha256_before,omitempty"`
	After  string          `json:"sha256_after,omitempty"`
}

// About returns an entry for an event that concerns p.
func About(event string, p *proposal.Proposal) Entry {
	e := Entry{Event: event, Proposal: p.ID(), Verdict: p.Trial.Verdict}
	for _, c := range p.Changes {
		e.Files = append(e.Files, File{c.Path, c.Action, c.Before, c.After})
	}
	return e
}

// Digest stands in for content that must not be logged.
func Digest(content string) string {
	return fmt.Sprintf("%d bytes, sha256 %s", len(content), proposal.Hash([]byte(content)))
}

// A Log is one program's handle on the log. It is safe for concurrent use, by
// several processes too.
type Log struct {
	Path    string
	Program string
	Secrets []string // values to mask wherever they appear
}

// Write appends e. Of its detail only the first line is kept, since the lines
// after it may quote a file.
func (l Log) Write(e Entry) error {
	e.Version = 1
	e.Time = time.Now().UTC()
	e.Program = l.Program
	e.Detail, _, _ = strings.Cut(e.Detail, "\n")
	e.Detail = l.mask(e.Detail)
	e.Tool = l.mask(e.Tool)
	args := make(map[string]string, len(e.Args))
	for name, value := range e.Args {
		args[l.mask(name)] = l.mask(value)
	}
	e.Args = args
	line, err := json.Marshal(e)
	if err == nil {
		err = appendLine(l.Path, line)
	}
	if err != nil {
		return fmt.Errorf("cannot write the audit log: %w", err)
	}
	return nil
}

func appendLine(path string, line []byte) error {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	// A full disk can leave half a line, which must not swallow this one.
	if info, err := f.Stat(); err == nil && info.Size() > 0 {
		var last [1]byte
		if _, err := f.ReadAt(last[:], info.Size()-1); err == nil && last[0] != '\n' {
			line = append([]byte{'\n'}, line...)
		}
	}
	_, err = f.Write(append(line, '\n'))
	return errors.Join(err, f.Close())
}

// Read calls visit with each entry, oldest first. It skips lines that were only partly
// written.
func (l Log) Read(visit func(Entry)) error {
	f, err := os.Open(l.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	for r := bufio.NewReader(f); ; {
		line, err := r.ReadBytes('\n')
		var e Entry
		if json.Unmarshal(line, &e) == nil && e.Event != "" {
			visit(e)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
