package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"countersign/internal/config"
	"countersign/workspace"
)

// ask previews, then does what the person says. It holds no lock while it waits.
func (r *runner) ask(arg string) error {
	s, err := r.show(arg)
	in := bufio.NewReader(r.In)
	for err == nil {
		var answer string
		answer, err = r.prompt(in, "Apply, pick hunks, reject or leave? [a/p/r/L] ")
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		switch strings.ToLower(answer) {
		case "a", "apply":
			return r.applyShown(s.verified)
		case "p", "pick":
			s, err = r.showPicked(in, s)
		case "r", "reject":
			reason, err := r.prompt(in, "Reason, for the model (optional): ")
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			return r.reject(source{s.shown.ID, s.shown.File}, nil, reason)
		case "", "l", "leave":
			return r.leave()
		}
	}
	if errors.Is(err, io.EOF) {
		return r.leave()
	}
	return err
}

func (r *runner) leave() error {
	_, err := fmt.Fprintln(r.Out, "Left as it is. No files changed.")
	return err
}

func (r *runner) show(arg string) (*showing, error) {
	s, err := r.prepare(arg)
	if err != nil {
		return nil, err
	}
	return s, r.draw(s)
}

// showPicked returns the part that the person picks from the whole, or else the whole.
func (r *runner) showPicked(in *bufio.Reader, whole *showing) (*showing, error) {
	id, err := r.pick(in, whole)
	if id == "" {
		return whole, err
	}
	fmt.Fprintln(r.Out)
	return r.show(id)
}

// applyShown applies v, unless its content or the files that it leads to have changed
// since it was shown.
func (r *runner) applyShown(v *verified) error {
	src := source{v.shown.ID, v.shown.File}
	return r.apply(func(ws *workspace.Workspace, cfg *config.Config) (*verified, error) {
		now, err := r.verify(src, ws, cfg)
		if err != nil {
			return nil, err
		}
		if err := v.shown.Same(now.shown); err != nil {
			return nil, r.previewAgain(err, src)
		}
		return now, nil
	})
}

// prompt returns one line of input, or io.EOF.
func (r *runner) prompt(in *bufio.Reader, question string) (string, error) {
	fmt.Fprint(r.Out, question)
	var line string
	ended := make(chan error, 1)
	go func() {
		var err error
		line, err = in.ReadString('\n')
		ended <- err
	}()
	select {
	case err := <-ended:
		if err != nil {
			fmt.Fprintln(r.Out)
			return "", io.EOF
		}
		return strings.TrimSpace(line), nil
	case <-r.c.Done():
		fmt.Fprintln(r.Out)
		return "", r.c.Err()
	}
}
