package workspace

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"strings"
	"unicode/utf8"
)

const maxLineSize = 64 << 10

// Lines yields the clean lines of a file of any size, without their ends,
// starting at line from; the first is 1. A line is cut at 64 KiB, and memory
// does not grow with the file. An error ends the lines.
//
// A file of up to MaxFileSize is read as Decode reads it, ErrBinary included. A
// larger one is read in the encoding of its start, with U+FFFD for what does not
// fit, and is found to be binary only when that part is reached.
func (w *Workspace) Lines(ctx context.Context, name string, from int) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if err := w.lines(ctx, name, max(from, 1)-1, func(line string) bool { return yield(line, nil) }); err != nil {
			yield("", err)
		}
	}
}

func (w *Workspace) lines(ctx context.Context, name string, skip int, yield func(string) bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	f, file, err := w.open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	size := file.Info.Size()
	text := textFile{file: f, size: size, buf: make([]byte, min(size, blockSize))}
	inLongLine := false // the block starts inside a line that has been yielded already
	err = text.blocks(ctx, func(block []byte, partial bool) bool {
		if inLongLine {
			_, block = cutLine(block)
		}
		if skip > 0 {
			if count := bytes.Count(block, []byte("\n")); count < skip {
				skip -= count
				return true
			}
		}
		for len(block) > 0 {
			var line []byte
			line, block = cutLine(block)
			if skip > 0 {
				skip--
			} else if !yield(cleanLine(line)) {
				return false
			}
		}
		inLongLine = partial
		return true
	})
	return textError(file.Path, err)
}

func cleanLine(line []byte) string {
	text := strings.ToValidUTF8(string(line[:min(len(line), maxLineSize+utf8.UTFMax)]), "\ufffd")
	end := min(len(text), maxLineSize)
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// textError adds the file's path to an error from textFile.blocks.
func textError(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errPrivateKey):
		return refuse(path, err.Error())
	}
	return plainError(path, err)
}
