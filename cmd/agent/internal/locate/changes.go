package locate

import (
	"bufio"
	"context"
	"crypto/rand"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"countersign/internal/diff"
	"countersign/workspace"
)

const (
	maxComparedFiles = 20
	gitTime          = 2 * time.Second
)

// markChanges marks the lines of the likeliest files that differ from the last commit.
func (p *project) markChanges(ctx context.Context, ranked []*section) {
	var files []*file
	for _, sec := range ranked {
		if len(files) < maxComparedFiles && !slices.Contains(files, sec.file) && !strings.ContainsAny(sec.file.path, "\r\n") {
			files = append(files, sec.file)
		}
	}
	for f, before := range committed(ctx, p.ws.Dir(), files) {
		for _, change := range diff.Lines(before, f.text) {
			first, last := change.New.Line, change.New.Line+change.New.Count-1
			if change.New.Count == 0 { // lines were removed, so blame those on either side
				first, last = first-1, first
			}
			for n := first; n <= last; n++ {
				if f.has(n) && f.lines[n].section != nil && (f.lines[n].hasCode() || f.src == nil) {
					f.lines[n].clues[changed] = 1
					f.lines[n].section.clues[sectionChanged] = 1
					f.lines[n].section.implicated = true
				}
			}
		}
	}
}

// committed returns the files' texts at HEAD, as far as git gives them. A file
// that is not in HEAD has the empty text.
func committed(ctx context.Context, dir string, files []*file) map[*file]string {
	if len(files) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, gitTime)
	defer cancel()
	cmd := catFile(ctx, dir)
	if cmd == nil {
		return nil
	}
	var request strings.Builder
	for _, f := range files {
		request.WriteString("HEAD:./" + f.path + "\n")
	}
	cmd.Stdin = strings.NewReader(request.String())
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		return nil
	}
	texts, inHead := readBlobs(bufio.NewReader(stdout), files)
	cancel()
	_ = cmd.Wait() // what was read is all that is wanted
	if !inHead {
		return nil
	}
	return texts
}

// readBlobs reads git's answers, and reports whether any file was in HEAD.
func readBlobs(r *bufio.Reader, files []*file) (texts map[*file]string, inHead bool) {
	texts = map[*file]string{}
	for _, f := range files {
		header, err := r.ReadString('\n')
		if strings.HasSuffix(header, " missing\n") {
			texts[f] = ""
			continue
		}
		size, bad := strconv.Atoi(strings.TrimSpace(header[strings.LastIndexByte(header, ' ')+1:]))
		if err != nil || bad != nil || size < 0 || size > 4*maxFileBytes {
			break
		}
		blob := make([]byte, size+1) // and a newline
		if _, err := io.ReadFull(r, blob); err != nil {
			break
		}
		if text, err := workspace.Decode(blob[:size]); err == nil {
			texts[f], inHead = text.String(), true
		}
	}
	return texts, inHead
}

// catFile returns a command that prints objects of the repository that holds
// dir, or nil if there is no repository or no git outside it.
//
// The repository may be a stranger's, and its config can name programs. Unlike
// diff and status, cat-file runs no filter and writes no index. That leaves the
// fetch of a missing object, which older versions cannot be told to skip; so the
// only protocol allowed is one whose name no config can have foreseen.
func catFile(ctx context.Context, dir string) *exec.Cmd {
	top := dir
	for _, err := os.Lstat(filepath.Join(top, ".git")); err != nil; _, err = os.Lstat(filepath.Join(top, ".git")) {
		if filepath.Dir(top) == top {
			return nil
		}
		top = filepath.Dir(top)
	}
	git, err := exec.LookPath("git")
	if err != nil || holds(top, filepath.Dir(git)) || holds(top, git) {
		return nil
	}
	cmd := exec.CommandContext(ctx, git, "-C", dir, "--no-pager",
		"-c", "core.fsmonitor=", "-c", "core.hooksPath="+os.DevNull, "cat-file", "--batch")
	cmd.Dir, cmd.WaitDelay = filepath.Dir(git), gitTime
	cmd.Env = append(
		slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(strings.ToUpper(v), "GIT_") }),
		"PATH="+filepath.Dir(git), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL="+rand.Text(), "GIT_TERMINAL_PROMPT=0")
	return cmd
}

// holds reports whether name, with its links followed, is dir or lies in it. In
// doubt it does.
func holds(dir, name string) bool {
	outer, err := os.Stat(dir)
	name, linkErr := filepath.EvalSymlinks(name)
	if err != nil || linkErr != nil || !filepath.IsAbs(name) {
		return true
	}
	for ; ; name = filepath.Dir(name) {
		if info, err := os.Stat(name); err != nil || os.SameFile(outer, info) {
			return true
		}
		if filepath.Dir(name) == name {
			return false
		}
	}
}
