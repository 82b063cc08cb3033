package proposal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// version is the newest format. Version 2 added a trial's goal, caveats and mended tests.
// Version 3 added its effects, and the verdict games-tests.
const version = 3

// oldestVersion returns the first format that can hold p. A proposal is saved in
// that one, so the ID of a proposal from an earlier release never changes.
func (p *Proposal) oldestVersion() int {
	if p.Trial.Effects != nil || p.Trial.Verdict == GamesTests {
		return 3
	}
	hasLists := len(p.Trial.Caveats) > 0 || len(p.Trial.Mended) > 0
	if p.Trial.Goal != "" || hasLists {
		return 2
	}
	return 1
}

func (p *Proposal) document(id string) document {
	return document{Version: max(p.stated, p.oldestVersion()), ID: id, Proposal: *p}
}

// document is a proposal as it is saved.
type document struct {
	Version int    `json:"version"`
	ID      string `json:"id,omitempty"`
	Proposal
}

// ID returns the SHA-256 of the proposal's content, in hex. A prefix of it
// names this content and no other.
func (p *Proposal) ID() string {
	// Going through a map sorts the keys, which makes the form one that any
	// language can reproduce.
	var sorted map[string]any
	dec := json.NewDecoder(bytes.NewReader(encode(p.document(""), "")))
	dec.UseNumber()
	if err := dec.Decode(&sorted); err != nil {
		panic(err) // encode has just written this JSON
	}
	return Hash(bytes.TrimSuffix(encode(sorted, ""), []byte("\n")))
}

// Marshal returns the proposal as one portable file. The file is pure ASCII,
// so that a shell which re-encodes what passes through it does no harm.
func (p *Proposal) Marshal() ([]byte, error) {
	if err := p.validate(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	data := encode(p.document(p.ID()), "  ")
	if len(data) > MaxSize {
		return nil, errTooLarge()
	}
	return data, nil
}

// Parse reads a proposal from UTF-8 JSON, and checks that it is well formed and
// that its content has the ID that it states.
func Parse(data []byte) (*Proposal, error) {
	doc, err := parse(data)
	if err != nil {
		return nil, err
	}
	return &doc.Proposal, nil
}

func parse(data []byte) (*document, error) {
	if len(data) > MaxSize {
		return nil, errTooLarge()
	}
	var head struct {
		Version int `json:"version"`
	}
	err := json.Unmarshal(data, &head)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return nil, fmt.Errorf("%w: its format version must be a whole number, such as %d", ErrInvalid, version)
	} else if err != nil {
		return nil, fmt.Errorf("%w: it is cut short or is not a JSON object: %w", ErrInvalid, err)
	}
	if head.Version > version {
		return nil, fmt.Errorf("%w: it has format version %d, and this program knows only up to %d; upgrade Countersign", ErrInvalid, head.Version, version)
	}
	if head.Version < 1 {
		return nil, fmt.Errorf("%w: it has no format version", ErrInvalid)
	}
	var doc document
	if err := decodeStrict(data, &doc); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if err := doc.validate(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if oldest := doc.oldestVersion(); doc.Version < oldest {
		return nil, fmt.Errorf("%w: what its trial records needs format version %d", ErrInvalid, oldest)
	} else if doc.Version > oldest {
		doc.stated = doc.Version
	}
	if doc.Proposal.ID() != doc.ID {
		return nil, fmt.Errorf("%w: its content does not match its ID, so it was altered after it was made", ErrInvalid)
	}
	return &doc, nil
}

func errTooLarge() error {
	return fmt.Errorf("%w: it is over the limit of %d MiB", ErrInvalid, MaxSize>>20)
}

func decodeStrict(data []byte, v any) error {
	if !utf8.Valid(data) {
		return errors.New("it is not valid UTF-8")
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	err := dec.Decode(v)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a JSON %s", strings.TrimPrefix(cmp.Or(wrong.Field, "an edit"), "Proposal."), wrong.Value)
	}
	return cmp.Or(err, checkKeys(data))
}

// checkKeys refuses a key that is not in lower case. encoding/json would match it to
// one of ours, but another reader would not, and so would see a different proposal.
func checkKeys(data []byte) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	for token, err := dec.Token(); err == nil; token, err = dec.Token() {
		text, isText := token.(string)
		isKey := isText && bytes.HasPrefix(bytes.TrimSpace(data[dec.InputOffset():]), []byte(":"))
		if isKey && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			return fmt.Errorf("unknown field %q; keys are in lower case", text)
		}
	}
	return nil
}

// encode returns v as JSON with a final newline, and with every character past
// printable ASCII escaped.
func encode(v any, indent string) []byte {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	if err := enc.Encode(v); err != nil {
		panic(err) // the format has only strings, integers and lists
	}
	if slices.Max(buf.Bytes()) < 0x7f {
		return buf.Bytes()
	}
	out := make([]byte, 0, buf.Len())
	for _, r := range buf.String() {
		if r < 0x7f {
			out = append(out, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}

// savedEdit spells bytes that are not UTF-8 in base64, since JSON would replace
// them.
type savedEdit struct {
	Old       string `json:"old_text,omitempty"`
	OldBase64 []byte `json:"old_base64,omitempty"`
	New       string `json:"new_text,omitempty"`
	NewBase64 []byte `json:"new_base64,omitempty"`
}

func textOrBase64(raw string) (text string, base64 []byte) {
	if utf8.ValidString(raw) {
		return raw, nil
	}
	return "", []byte(raw)
}

// MarshalJSON implements json.Marshaler.
func (e Edit) MarshalJSON() ([]byte, error) {
	var saved savedEdit
	saved.Old, saved.OldBase64 = textOrBase64(e.Old)
	saved.New, saved.NewBase64 = textOrBase64(e.New)
	return encode(saved, ""), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (e *Edit) UnmarshalJSON(data []byte) error {
	var saved savedEdit
	if err := decodeStrict(data, &saved); err != nil {
		return err
	}
	oldTwice := saved.Old != "" && len(saved.OldBase64) > 0
	newTwice := saved.New != "" && len(saved.NewBase64) > 0
	if oldTwice || newTwice {
		return errors.New("an edit gives one side both as text and in base64")
	}
	*e = Edit{Old: saved.Old + string(saved.OldBase64), New: saved.New + string(saved.NewBase64)}
	return nil
}
