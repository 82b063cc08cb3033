package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Over returns a transport with one message to a line. It answers a line that is no
// message with an error and goes on, where the library would end the connection.
func Over(in io.Reader, out io.Writer) Transport {
	writer := &wholeWriter{out: out}
	return Transport{&mcp.IOTransport{Reader: io.NopCloser(&messageReader{in: bufio.NewReader(in), complaints: writer}), Writer: writer}}
}

// A wholeWriter keeps one message from landing inside another.
type wholeWriter struct {
	mu  sync.Mutex
	out io.Writer
}

func (w *wholeWriter) Write(message []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.out.Write(message)
}

func (*wholeWriter) Close() error { return nil }

// A messageReader passes on only the lines that are messages.
type messageReader struct {
	in         *bufio.Reader
	complaints io.Writer
	rest       []byte // of the line that is being passed on
}

func (r *messageReader) Read(into []byte) (int, error) {
	for len(r.rest) == 0 {
		line, err := r.in.ReadBytes('\n')
		if line = bytes.TrimSpace(line); len(line) == 0 && err != nil {
			return 0, err
		}
		code, fault := faultOf(line)
		if code == 0 {
			r.rest = append(line, '\n')
		} else if _, err := fmt.Fprintf(r.complaints, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`+"\n", code, fault); err != nil {
			return 0, err
		}
	}
	n := copy(into, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// faultOf returns the code 0 for a line that the library can take.
func faultOf(line []byte) (code int, message string) {
	if len(line) == 0 {
		return 0, ""
	}
	if !json.Valid(line) {
		return jsonrpc.CodeParseError, "the line is not JSON"
	}
	var batch []json.RawMessage
	if json.Unmarshal(line, &batch) != nil || len(batch) == 0 {
		batch = []json.RawMessage{line}
	}
	for _, raw := range batch {
		if _, err := jsonrpc.DecodeMessage(raw); err != nil {
			return jsonrpc.CodeInvalidRequest, "the line is not a JSON-RPC message"
		}
	}
	return 0, ""
}
