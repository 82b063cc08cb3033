package testrun

import (
	"bytes"
	"sync"
)

// A Capture keeps the first and the last bytes written to it.
type Capture struct {
	mu         sync.Mutex
	Keep       int // bytes to keep at each end
	head, tail []byte
	cut        bool
}

func (c *Capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := min(len(p), c.Keep-len(c.head))
	c.head = append(c.head, p[:n]...)
	rest := p[n:]
	if len(c.tail)+len(rest) > 2*c.Keep {
		c.cut = true
		rest = rest[max(0, len(rest)-c.Keep):]
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-(c.Keep-len(rest)):]...)
	}
	c.tail = append(c.tail, rest...)
	return len(p), nil
}

// Forget drops what was written so far.
func (c *Capture) Forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.head = nil
	c.tail = nil
	c.cut = false
}

// Add writes s.
func (c *Capture) Add(s string) { _, _ = c.Write([]byte(s)) }

func (c *Capture) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cut || len(c.tail) > c.Keep {
		return string(c.head) + cutMark + string(c.tail[len(c.tail)-c.Keep:])
	}
	return string(c.head) + string(c.tail)
}

// A LineWriter hands each line to a parser, less whatever lies past maxLine.
type LineWriter struct {
	mu      sync.Mutex
	Each    func(line []byte)
	pending []byte
}

func (w *LineWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	rest := p
	for whole := true; whole; {
		var line []byte
		line, rest, whole = bytes.Cut(rest, []byte("\n"))
		w.pending = append(w.pending, line[:min(len(line), maxLine-len(w.pending))]...)
		if whole {
			w.Each(bytes.TrimSuffix(w.pending, []byte("\r")))
			w.pending = w.pending[:0]
		}
	}
	return len(p), nil
}

// Flush hands over a last line that has no line end.
func (w *LineWriter) Flush() {
	if len(w.pending) > 0 {
		_, _ = w.Write([]byte("\n"))
	}
}
