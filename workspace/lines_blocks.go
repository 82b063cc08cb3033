package workspace

import (
	"bytes"
	"context"
	"errors"
	"io"
	"unicode/utf8"

	"countersign/internal/pathkind"
)

// blockSize is how much of a file is in memory at once.
const blockSize = 256 << 10

var errPrivateKey = errors.New("it holds a private key")

// A textFile reads a file of any size in blocks. Up to MaxFileSize it agrees
// with Decode. Beyond that the first block decides the encoding, a later block
// with a NUL ends the text with ErrBinary, and bytes that are not UTF-8 may
// come through.
type textFile struct {
	file io.ReaderAt
	size int64
	buf  []byte // holds one block; its length is even, or the whole file fits
}

// blocks calls yield with the text in UTF-8, line ends as saved, until it
// returns false. A block is whole lines, or else is partial: a piece of one long
// line that goes on in the next block. No character or CRLF is split.
func (t textFile) blocks(ctx context.Context, yield func(block []byte, partial bool) bool) error {
	head, err := t.read(0)
	if err != nil {
		return err
	}
	enc, err := t.sniff(ctx, head)
	if err != nil {
		return err
	}
	first := true
	return t.each(ctx, enc, head, func(block []byte, partial bool) (bool, error) {
		if first && pathkind.IsPrivateKey(block) {
			return false, errPrivateKey
		}
		first = false
		return yield(block, partial), nil
	})
}

// each decodes the file block by block. head is the first block, which the caller has
// just read.
func (t textFile) each(ctx context.Context, enc encoding, head []byte, visit func([]byte, bool) (bool, error)) error {
	raw := head[len(enc.bom):]
	last := t.isLast(0, head)
	for offset := int64(len(enc.bom)); len(raw) > 0; last = t.isLast(offset, raw) {
		if !last {
			raw = raw[:enc.cut(raw)]
		}
		block, err := enc.decodeBlock(raw)
		if err != nil {
			return err
		}
		partial := !last && block[len(block)-1] != '\n'
		more, err := visit(block, partial)
		if err != nil {
			return err
		}
		if !more || last {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		offset += int64(len(raw))
		if raw, err = t.read(offset); err != nil {
			return err
		}
	}
	return nil
}

// decodeBlock returns raw as UTF-8, or ErrBinary. It does not copy what is UTF-8 already.
func (e encoding) decodeBlock(raw []byte) ([]byte, error) {
	block := raw
	if e.order != nil || e.table != nil {
		text, ok := e.decode(raw)
		if !ok {
			return nil, ErrBinary
		}
		block = []byte(text)
	}
	if bytes.IndexByte(block, 0) >= 0 {
		return nil, ErrBinary
	}
	return block, nil
}

func (t textFile) read(offset int64) ([]byte, error) {
	return t.readInto(t.buf[:min(int64(len(t.buf)), t.size-offset)], offset)
}

func (t textFile) readInto(buf []byte, offset int64) ([]byte, error) {
	n, err := t.file.ReadAt(buf, offset)
	if errors.Is(err, io.EOF) {
		err = nil // the file has shrunk
	}
	return buf[:n], err
}

func (t textFile) isLast(offset int64, raw []byte) bool {
	return len(raw) < len(t.buf) || offset+int64(len(raw)) == t.size
}

// sniff returns the encoding of the file that starts with head, which it leaves
// in the buffer.
func (t textFile) sniff(ctx context.Context, head []byte) (encoding, error) {
	enc := encoding{}
	if bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) {
		enc = sniff(head)
	} else if bytes.IndexByte(head[:min(len(head), 1024)], 0) >= 0 {
		return enc, ErrBinary
	}
	switch {
	case t.isLast(0, head):
		return quickSniff(head), nil
	case t.size > MaxFileSize:
		return quickSniff(head[:enc.cut(head)]), nil
	}
	// The last byte can still make the file binary, or other than UTF-8.
	valid := true
	err := t.each(ctx, enc, head, func(block []byte, _ bool) (bool, error) {
		valid = valid && utf8.Valid(block)
		return true, nil
	})
	if err != nil {
		return enc, err
	}
	if _, err := t.read(0); err != nil || valid {
		return quickSniff(head[:enc.cut(head)]), err
	}
	// Which legacy encoding it is depends on all of the file, which is bounded.
	whole, err := t.readInto(make([]byte, t.size), 0)
	return sniff(whole), err
}

// quickSniff is sniff for a file that is only read. It skips the look for a declared
// coding, which matters only when new characters are written.
func quickSniff(b []byte) encoding {
	if !bytes.HasPrefix(b, []byte("\xef\xbb\xbf")) && utf8.Valid(b) {
		return encoding{}
	}
	return sniff(b)
}

// cut returns where to end a full block: after its last line end, or else
// before its last character, which may be incomplete, or the CR of a CRLF.
func (e encoding) cut(b []byte) int {
	if e.order != nil {
		return e.cutUTF16(b)
	}
	// IndexByte is much the faster, where there is nothing to find.
	if bytes.IndexByte(b, '\n') >= 0 {
		return bytes.LastIndexByte(b, '\n') + 1
	}
	end := len(b) - 1
	for end > len(b)-utf8.UTFMax && !utf8.RuneStart(b[end]) {
		end--
	}
	return end
}

func (e encoding) cutUTF16(b []byte) int {
	for end := len(b); end > 0; end -= 2 {
		if e.order.Uint16(b[end-2:]) == '\n' {
			return end
		}
	}
	const lowSurrogate, mask = 0xdc00, 0xfc00
	if e.order.Uint16(b[len(b)-2:])&mask == lowSurrogate {
		return len(b) - 4
	}
	return len(b) - 2
}

// cutLine splits off the first line of block, without its end.
func cutLine(block []byte) (line, rest []byte) {
	line, rest, ended := bytes.Cut(block, []byte("\n"))
	if ended {
		line = bytes.TrimSuffix(line, []byte("\r"))
	}
	return line, rest
}
