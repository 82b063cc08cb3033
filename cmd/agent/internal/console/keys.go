package console

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"strings"
)

const (
	ctrlC      = 3
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
	shortPaste = 200
)

// keys stands between the keyboard and the line editor, which would take Ctrl-C
// for the end of input and each line of a paste for a message. It hands over one
// byte at a time, so that nothing typed ahead is lost with an editor.
type keys struct {
	in      *bufio.Reader
	pending []byte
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
			if next, _ := k.in.Peek(min(k.in.Buffered(), len(pasteStart)-1)); string(next) == pasteStart[1:] {
				k.pending = []byte(k.paste())
			}
		}
	}
	p[0] = k.pending[0]
	k.pending = k.pending[1:]
	return 1, nil
}

// paste reads a bracketed paste, and returns what the editor shows for it.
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
	if len(text) <= shortPaste && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' }) {
		return text
	}
	text = strings.TrimRight(text, "\n")
	placeholder := fmt.Sprintf("[paste %d: %d lines]", len(k.pastes)/2+1, strings.Count(text, "\n")+1)
	k.pastes = append(k.pastes, placeholder, "\n"+text+"\n")
	return placeholder
}

func (k *keys) expand(line string) string { return strings.NewReplacer(k.pastes...).Replace(line) }
