package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"countersign/internal/safetext"
)

// explain turns the failure of an exchange into one of the package's errors.
func (s *server) explain(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	netErr, isNet := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, ErrRepeating), errors.Is(err, ErrBadCall):
		return err
	case isNet && netErr.Op == "dial":
		return fmt.Errorf("%w at %s", ErrNoServer, s.Address())
	case isNet, errors.Is(err, ErrCutShort), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF),
		strings.HasPrefix(err.Error(), "{"): // Ollama's client returns half a line as the error
		return ErrCutShort
	}
	text := err.Error()
	if _, ok := errors.AsType[*json.SyntaxError](err); ok || strings.HasPrefix(text, "<") {
		return fmt.Errorf("%w: what answers at %s does not send JSON, so it may be no model server", ErrServer, s.Address())
	}
	if s.APIKey != "" {
		text = strings.ReplaceAll(text, s.APIKey, "[key]") // some servers quote a key that they refuse
	}
	kind := kindOfText(text)
	if status, ok := errors.AsType[*statusError](err); ok && kind == nil {
		switch {
		case status.code == http.StatusUnauthorized, status.code == http.StatusForbidden:
			kind = ErrDenied
		case status.code == http.StatusNotFound && strings.Contains(strings.ToLower(status.text), "model"):
			return fmt.Errorf("%w %s", ErrNoModel, s.Model)
		}
	}
	kind = cmp.Or(kind, ErrServer)
	return fmt.Errorf("%w: %s", kind, safetext.Cut(strings.Join(strings.Fields(text), " "), 300))
}

// kindOfText returns the kind of a failure that servers tell apart only by their wording, or nil.
func kindOfText(text string) error {
	text = strings.ToLower(text)
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
	}
	switch {
	case has("does not support tools", "--jinja", "--enable-auto-tool-choice"):
		return ErrNoTools
	case has("context length", "context size", "context window", "context_length", "prompt is too long"):
		return ErrTooLong
	case has("repeat limit"):
		return ErrRepeating
	case has("parsing tool", "parse tool", "invalid tool call", "xml syntax error", "failed to parse input", "failed to call a function", "unexpected end of json input", "invalid character"):
		return ErrBadCall
	}
	return nil
}

// errorText returns the message in an error's body, in any of the usual shapes.
func errorText(body []byte) string {
	var outer struct {
		Error   json.RawMessage
		Message string
		Param   string
	}
	var text string
	switch {
	case json.Unmarshal(body, &text) == nil:
		return text
	case json.Unmarshal(body, &outer) != nil:
	case outer.Error != nil:
		return errorText(outer.Error)
	case outer.Message != "" && !strings.Contains(outer.Message, outer.Param):
		return outer.Param + ": " + outer.Message
	case outer.Message != "":
		return outer.Message
	}
	return strings.TrimSpace(string(body))
}
