package patchfile

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"countersign/cmd/approve/internal/apply"
	"countersign/proposal"
	"countersign/workspace"
)

const flatKeys = "relative_path, old_text, new_text, rationale and sha256"

// A flat is a proposal in the flat form: one replacement in one file.
type flat struct{ path, old, new, rationale, hash string }

// parseFlat reads a valid JSON object key by key, since encoding/json would let
// a key be repeated, null or in another case.
func parseFlat(data []byte) (flat, error) {
	var f flat
	wanted := map[string]*string{"relative_path": &f.path, "old_text": &f.old, "new_text": &f.new, "rationale": &f.rationale, "sha256": &f.hash}
	dec := json.NewDecoder(bytes.NewReader(data))
	if open, _ := dec.Token(); open != json.Delim('{') {
		return f, invalid("it must be one JSON object")
	}
	for dec.More() {
		token, _ := dec.Token()
		key, _ := token.(string)
		var raw json.RawMessage
		switch {
		case wanted[key] == nil:
			return f, invalid("the key %q is unknown or repeated; the flat form has %s", key, flatKeys)
		case dec.Decode(&raw) != nil, !decodeString(raw, wanted[key]):
			return f, invalid("%s must be a string", key)
		case hasLoneSurrogate(string(raw), *wanted[key]):
			return f, invalid(`%s has half a surrogate pair (\ud800 to \udfff), which is no character`, key)
		}
		delete(wanted, key)
	}
	for key := range strings.FieldsSeq(strings.NewReplacer(",", "", " and", "").Replace(flatKeys)) {
		if wanted[key] != nil {
			return f, invalid("%s is missing; the flat form has %s", key, flatKeys)
		}
	}
	f.hash = strings.ToLower(f.hash)
	sum, err := hex.DecodeString(f.hash)
	isHash := err == nil && len(sum) == 32
	createsWithoutHash := f.hash == "" && f.old == ""
	if !isHash && !createsWithoutHash {
		return f, invalid("sha256 must be the 64 hex digits of the hash of the file's bytes")
	}
	return f, nil
}

// decodeString refuses null, which json.Unmarshal would accept and ignore.
func decodeString(raw json.RawMessage, into *string) bool {
	return raw[0] == '"' && json.Unmarshal(raw, into) == nil
}

// hasLoneSurrogate reports whether raw escapes half of a surrogate pair. Decoding
// turns that into a replacement character that raw did not have.
func hasLoneSurrogate(raw, decoded string) bool {
	raw = strings.ToLower(strings.ReplaceAll(raw, `\\`, ""))
	return strings.Count(decoded, "\uFFFD") > strings.Count(raw, "\uFFFD")+strings.Count(raw, `\ufffd`)
}

func (f flat) proposal(ws *workspace.Workspace) (*proposal.Proposal, error) {
	c := proposal.Change{Path: path.Clean(strings.ReplaceAll(f.path, `\`, "/"))}
	file, err := ws.Read(f.path)
	missing := errors.Is(err, fs.ErrNotExist)
	expectsNoContent := f.hash == "" || f.hash == proposal.Hash(nil)
	mayCreate := f.old == "" && expectsNoContent
	switch {
	case missing && mayCreate:
		c.Action = proposal.ActionCreate
		c.After = proposal.Hash([]byte(f.new))
		c.Edits = []proposal.Edit{{New: f.new}}
	case missing:
		return nil, &apply.StaleError{Path: c.Path, Why: apply.Missing}
	case err != nil:
		return nil, err
	case f.old == "" && !f.fillsEmptyFile(file):
		return nil, &apply.StaleError{Path: file.Path, Why: apply.Exists}
	case proposal.Hash(file.Bytes) != f.hash:
		return nil, &apply.StaleError{Path: file.Path, Why: apply.Changed}
	default:
		if err := f.edit(&c, file.Bytes); err != nil {
			return nil, invalid("%s: %v", file.Path, err)
		}
	}
	return &proposal.Proposal{
		Rationale: f.rationale,
		Trial:     proposal.Trial{Verdict: proposal.NotTested, Reason: "the flat form records no trial"},
		Changes:   []proposal.Change{c},
	}, nil
}

// fillsEmptyFile reports whether f, which has no old text, is for a file that exists
// and is empty. Without a hash, it means to create the file.
func (f flat) fillsEmptyFile(file *workspace.File) bool { return f.hash != "" && len(file.Bytes) == 0 }

// edit makes c the edit of before that f describes.
func (f flat) edit(c *proposal.Change, before []byte) error {
	text, err := workspace.Decode(before)
	if err != nil {
		return err
	}
	// The old text is first looked for among characters, not bytes, so that a match cannot
	// start in the middle of a character.
	if _, err := proposal.Locate([]byte(text.Exact()), f.old); err != nil {
		if !strings.Contains(text.Exact(), f.old) && strings.Contains(text.String(), strings.ReplaceAll(f.old, "\r\n", "\n")) {
			return fmt.Errorf(`%w; it differs only in its line ends, which are taken literally, so write \r\n just where the file has CRLF`, err)
		}
		return err
	}
	old, err := text.Encode(f.old)
	if err != nil {
		return err
	}
	replacement, err := text.Encode(f.new)
	if err != nil {
		return err
	}
	c.Action = proposal.ActionEdit
	c.Before = f.hash
	c.After = proposal.Hash(bytes.Replace(before, old, replacement, 1))
	c.Edits = []proposal.Edit{{Old: string(old), New: string(replacement)}}
	return nil
}
