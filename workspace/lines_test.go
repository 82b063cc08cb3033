package workspace

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

func asUTF16(s string, bigEndian bool) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}

func linesFrom(ctx context.Context, w *Workspace, name string, from int) (lines []string, err error) {
	for line, err := range w.Lines(ctx, name, from) {
		if err != nil {
			return lines, err
		}
		lines = append(lines, line)
	}
	return lines, nil
}

// awkwardFile returns a file with its oddities where blocks meet, and at its end.
func awkwardFile(random *rand.Rand, size int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	kind, unit := pick("utf8", "legacy", "le", "be"), 1
	odd := []string{"\n", "\r\n", "\r", "a", "é", "世", "😀"}
	switch kind {
	case "legacy":
		odd = append(odd[:4], "\xe9 ", "\x80 ", "\x81")
	case "le", "be":
		unit = 2
	}
	text, filler := pick("", "", "\ufeff", "#coding:latin1\n", "#coding:cp1252\n"), pick("x", strings.Repeat("x", size/100)+"\n")
	for blocks := random.IntN(3); blocks >= 0; blocks-- {
		for range random.IntN(8) {
			text += pick(odd...)
		}
		if blocks > 0 {
			n := max(0, size/unit-len(text)%(size/unit)-random.IntN(6))
			text += strings.Repeat(filler, n/len(filler)+1)[:n]
		}
	}
	if unit == 2 {
		text = asUTF16("\ufeff"+text, kind == "be")
	}
	return text + pick("", "", "", "", "", "", "\x00\x00", "\xe9", "\xd8\xd8")
}

func TestBlocksAgreeWithDecode(t *testing.T) {
	random, buf := rand.New(rand.NewPCG(3, 4)), make([]byte, 32)
	for range 5000 {
		content := awkwardFile(random, len(buf))
		var got, want string
		decoded, wantErr := Decode([]byte(content))
		if wantErr == nil {
			want = decoded.Exact()
		}
		text := textFile{file: strings.NewReader(content), size: int64(len(content)), buf: buf}
		err := text.blocks(t.Context(), func(block []byte, partial bool) bool {
			splitsCRLF := strings.HasSuffix(got, "\r") && block[0] == '\n'
			got += string(block)
			badCut := splitsCRLF || !utf8.Valid(block)
			endsInsideLine := got != want && !strings.HasSuffix(got, "\n")
			holdsLineEnd := partial && slices.Contains(block, '\n')
			badPartial := partial != endsInsideLine || holdsLineEnd
			if badCut || badPartial {
				t.Errorf("%q: bad block %q, partial: %v", content, block, partial)
			}
			return true
		})
		if got != want || !errors.Is(err, wantErr) {
			t.Fatalf("%q: got %q, %v; want %q, %v", content, got, err, want, wantErr)
		}
	}
}

func TestLinesAgreesWithDecode(t *testing.T) {
	random, w := rand.New(rand.NewPCG(1, 2)), plant(t, nil)
	for i := range 25 {
		content := []byte(awkwardFile(random, blockSize))
		if err := os.WriteFile(filepath.Join(w.Dir(), "f"), content, 0o644); err != nil {
			t.Fatal(err)
		}
		var want []string
		text, wantErr := Decode(content)
		if wantErr == nil {
			for line := range strings.Lines(text.String()) {
				line = strings.TrimSuffix(line, "\n")
				for line = line[:min(len(line), maxLineSize)]; !utf8.ValidString(line); {
					line = line[:len(line)-1]
				}
				want = append(want, line)
			}
		}
		for _, from := range []int{1, 1 + random.IntN(len(want)+1), len(want) + 2} {
			got, err := linesFrom(t.Context(), w, "f", from)
			if want := want[min(from-1, len(want)):]; !errors.Is(err, wantErr) || !slices.Equal(got, want) {
				t.Fatalf("file %d, from line %d: got %d lines, %v; want %d, %v", i, from, len(got), err, len(want), wantErr)
			}
		}
	}
}

func TestLinesNumbersLongLinesOnce(t *testing.T) {
	long := strings.Repeat("x", 2*blockSize)
	w := plant(t, map[string]string{"f": long + "\r\n" + long + "\n\nlast\r\n", "empty": ""})
	want := []string{long[:maxLineSize], long[:maxLineSize], "", "last"}
	for from := range 6 {
		if got, err := linesFrom(t.Context(), w, "f", from); err != nil || !slices.Equal(got, want[max(from-1, 0):]) {
			t.Errorf("from line %d: got %d lines, %v", from, len(got), err)
		}
	}
	if got, err := linesFrom(t.Context(), w, "empty", 1); got != nil || err != nil {
		t.Errorf("empty: got %q, %v", got, err)
	}
}

func TestLinesErrors(t *testing.T) {
	w := plant(t, map[string]string{"key": keyWithHit, ".env": "x", "binary": "a\n\x00"})
	for name, want := range map[string]error{"key": ErrRefused, ".env": ErrRefused, "binary": ErrBinary, "nope": fs.ErrNotExist} {
		if lines, err := linesFrom(t.Context(), w, name, 2); lines != nil || !errors.Is(err, want) {
			t.Errorf("%s: got %q, %v; want %v", name, lines, err, want)
		}
	}
}

func TestLinesCanBeCancelled(t *testing.T) {
	w := plant(t, map[string]string{"f": strings.Repeat("line\n", blockSize)})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range w.Lines(ctx, "f", 1) {
		cancel()
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("got %v", last)
	}
}

func TestHugeFilesTakeFlatMemory(t *testing.T) {
	const count = MaxFileSize / 64
	w := plant(t, map[string]string{
		"log":  strings.Repeat(strings.Repeat("x", 63)+"\n", count) + "hit \xff\r\nlast",
		"line": strings.Repeat("世", MaxFileSize/3+1) + "hit\nlast",
	})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if got, err := linesFrom(t.Context(), w, "log", count+1); err != nil || !slices.Equal(got, []string{"hit \ufffd", "last"}) {
		t.Errorf("log: got %q, %v", got, err)
	}
	if got, err := linesFrom(t.Context(), w, "line", 1); err != nil || !slices.Equal(got, []string{strings.Repeat("世", maxLineSize/3), "last"}) {
		t.Errorf("line: got %d lines, %v", len(got), err)
	}
	wantSearch(t, w, Query{Pattern: "hit"}, "line:1:…"+strings.Repeat("世", 297)+"hit", "log:524289:hit \ufffd")
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > MaxFileSize/4 {
		t.Errorf("allocated %d bytes", used)
	}
}
