package console

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"strings"
)

const (
	ctrlC = 3 // the byte that the key sends

	// A terminal in bracketed-paste mode puts these around pasted text.
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"

	// A paste of more bytes than this is shown as a placeholder.
	maxShownPaste = 200
)

// keys stands between the keyboard and the line editor, which would take Ctrl-C
// for the end of input and each line of a paste for a message. It hands over one
// byte at a time, since each prompt has a new editor, and what the last one had
// read ahead would be lost.
type keys struct {
	in      *bufio.Reader
	pending []byte   // read from in, and not yet handed over
	pastes  []string // pairs of a placeholder and what it stands for
}

func (k *keys) Read(p []byte) (int, error) {
	for len(k.pending) == 0 {
		b, err := k.in.ReadByte()
		if err != nil {
			return 0, err
		}
		k.pending = []byte{b}
		switch b {
		case ctrlC:
			k.pending = nil
			return 0, context.Canceled
		case pasteStart[0]:
			if k.atPasteStart() {
				k.pending = []byte(k.paste())
			}
		}
	}
	p[0] = k.pending[0]
	k.pending = k.pending[1:]
	return 1, nil
}

// atPasteStart reports whether the escape byte that was just read begins pasteStart. It
// looks only at bytes that have already come, so that the Escape key alone does not block.
func (k *keys) atPasteStart() bool {
	rest := pasteStart[1:]
	next, _ := k.in.Peek(min(k.in.Buffered(), len(rest)))
	return string(next) == rest
}

// paste reads a bracketed paste whose first byte is already read. It returns what the
// editor shows for it: the text itself if that is one short, plain line, or else a placeholder.
func (k *keys) paste() string {
	var raw []byte
	for !bytes.HasSuffix(raw, []byte(pasteEnd)) {
		b, err := k.in.ReadByte()
		if err != nil {
			break
		}
		raw = append(raw, b)
	}
	text := strings.TrimSuffix(strings.TrimPrefix(string(raw), pasteStart[1:]), pasteEnd)
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	isControl := func(r rune) bool { return r < ' ' } // such as a newline or a tab
	if len(text) <= maxShownPaste && !strings.ContainsFunc(text, isControl) {
		return text
	}
	text = strings.TrimRight(text, "\n")
	number := len(k.pastes)/2 + 1
	placeholder := fmt.Sprintf("[paste %d: %d lines]", number, strings.Count(text, "\n")+1)
	k.pastes = append(k.pastes, placeholder, "\n"+text+"\n")
	return placeholder
}

// expand puts the pasted text back in place of each placeholder in line.
func (k *keys) expand(line string) string { return strings.NewReplacer(k.pastes...).Replace(line) }
