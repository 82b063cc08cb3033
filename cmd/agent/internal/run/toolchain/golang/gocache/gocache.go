// Package gocache is a GOCACHEPROG that lets the go command read the user's
// build cache while it writes only to a private one. Both are in the go
// command's own layout, so a toolchain before 1.24, which ignores GOCACHEPROG,
// uses the private one directly. It never trims.
package gocache

import (
	"bufio"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

type request struct {
	ID                 int64
	Command            string
	ActionID, OutputID []byte
	BodySize           int64
}

type response struct {
	ID            int64
	Err           string     `json:",omitempty"`
	KnownCommands []string   `json:",omitempty"`
	Miss          bool       `json:",omitempty"`
	OutputID      []byte     `json:",omitempty"`
	Size          int64      `json:",omitempty"`
	Time          *time.Time `json:",omitempty"`
	DiskPath      string     `json:",omitempty"`
}

// Serve answers the go command until it says "close" or in ends.
func Serve(in io.Reader, out io.Writer, private, user string) error {
	requests := json.NewDecoder(bufio.NewReaderSize(in, 1<<16))
	responses := json.NewEncoder(out)
	res := response{KnownCommands: []string{"get", "put", "close"}}
	for closed := false; ; {
		if err := responses.Encode(res); err != nil || closed {
			return err
		}
		var req request
		var body []byte
		err := requests.Decode(&req)
		if err == nil && req.BodySize > 0 {
			err = requests.Decode(&body)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		hasAction := len(req.ActionID) > 0
		hasOutput := len(req.OutputID) > 0
		hasBoth := hasAction && hasOutput
		switch {
		case req.Command == "close":
			res = response{}
			closed = true
		case req.Command == "get" && hasAction:
			if res = get(private, req.ActionID); res.Miss {
				res = get(user, req.ActionID)
			}
		case req.Command == "put" && hasBoth:
			res = put(private, req, body)
		default:
			res = response{Err: "malformed request"}
		}
		res.ID = req.ID
	}
}

func fileName(cache string, id []byte, suffix string) string {
	name := hex.EncodeToString(id)
	return filepath.Join(cache, name[:2], name+suffix)
}

// get reads an entry: "v1 ACTION OUTPUT SIZE NANOSECONDS".
func get(cache string, action []byte) response {
	entry, _ := os.ReadFile(fileName(cache, action, "-a"))
	fields := strings.Fields(string(entry))
	if len(fields) != 5 || fields[0] != "v1" {
		return response{Miss: true}
	}
	output, outputErr := hex.DecodeString(fields[2])
	size, sizeErr := strconv.ParseInt(fields[3], 10, 64)
	nanos, timeErr := strconv.ParseInt(fields[4], 10, 64)
	if errors.Join(outputErr, sizeErr, timeErr) != nil {
		return response{Miss: true}
	}
	name := fileName(cache, output, "-d")
	info, err := os.Stat(name)
	isFile := err == nil && !info.IsDir()
	if !isFile || info.Size() != size {
		return response{Miss: true}
	}
	return response{OutputID: output, Size: size, Time: new(time.Unix(0, nanos)), DiskPath: name}
}

func put(cache string, req request, body []byte) response {
	name := fileName(cache, req.OutputID, "-d")
	if info, err := os.Stat(name); err != nil || info.Size() != int64(len(body)) {
		if err := write(name, body); err != nil {
			return response{Err: err.Error()}
		}
	}
	entry := fmt.Appendf(nil, "v1 %x %x %20d %20d\n", req.ActionID, req.OutputID, len(body), time.Now().UnixNano())
	if err := write(fileName(cache, req.ActionID, "-a"), entry); err != nil {
		return response{Err: err.Error()}
	}
	return response{DiskPath: name}
}

// write goes through a rename, as a test may run go commands side by side.
func write(name string, data []byte) error {
	temp := name + "." + strconv.Itoa(os.Getpid())
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(temp, data, 0o644)); err != nil {
		return err
	}
	return os.Rename(temp, name)
}
