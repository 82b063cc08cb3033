// Package patchfile reads the FILE that approve is given: an exported proposal,
// or the flat form that a script can write.
//
// It forgives the way the file was saved (a byte-order mark, CRLF, UTF-16) and
// nothing in what it says. What it returns has still to be verified.
package patchfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"countersign/proposal"
	"countersign/workspace"
)

// MaxSize leaves room for the largest proposal in UTF-16 with CRLF.
const MaxSize = 3 * proposal.MaxSize

// Read returns the proposal in r. For the flat form it reads the file in ws, to put
// the edit into that file's encoding.
func Read(r io.Reader, ws *workspace.Workspace) (*proposal.Proposal, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxSize {
		return nil, invalid("it is over the limit of %d MiB", proposal.MaxSize>>20)
	}
	text, err := workspace.Decode(data)
	if err != nil || !strings.HasPrefix(text.Encoding(), "UTF-") {
		return nil, invalid("it is neither UTF-8 nor UTF-16 with a byte-order mark; save it as UTF-8")
	}
	data = []byte(text.String())
	var keys map[string]json.RawMessage
	if err := json.Unmarshal(data, &keys); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, invalid("it is cut short or is not JSON: line %d: %v", strings.Count(string(data[:syntax.Offset]), "\n")+1, err)
		}
		return nil, invalid("it must be one JSON object")
	}
	if keys["version"] != nil || keys["files"] != nil {
		return proposal.Parse(data)
	}
	f, err := parseFlat(data)
	if err != nil {
		return nil, err
	}
	return f.proposal(ws)
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", proposal.ErrInvalid, fmt.Sprintf(format, args...))
}
