package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"countersign/internal/cli"
	"countersign/internal/config"
	"countersign/workspace"
)

// ask previews, then does what the person says. It holds no lock while it waits.
func (r *runner) ask(arg string) error {
	if !cli.IsTerminal(r.In) || !cli.IsTerminal(r.Out) {
		return &cli.Exit{Code: cli.Usage, Err: errors.New("-i needs a terminal"), Hint: `preview with "approve", then apply with "approve --approve"`}
	}
	s, err := r.prepare(arg)
	if err != nil {
		return err
	}
	if err := s.view.Draw(r.screen()); err != nil {
		return err
	}
	for in := bufio.NewReader(r.In); ; {
		answer, err := r.prompt(in, "Apply, reject or leave? [a/r/L] ")
		if err != nil {
			return err
		}
		switch strings.ToLower(answer) {
		case "a", "apply":
			return r.applyShown(s.verified)
		case "r", "reject":
			reason, err := r.prompt(in, "Reason, for the model (optional): ")
			if err != nil {
				return err
			}
			return r.reject(source{s.shown.ID, s.shown.File}, nil, reason)
		case "", "l", "leave":
			_, err := fmt.Fprintln(r.Out, "Left as it is. No files changed.")
			return err
		}
	}
}

// applyShown applies v if it is still on offer, and still means the same.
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

// prompt returns one line of input. The end of input is an empty answer.
func (r *runner) prompt(in *bufio.Reader, question string) (string, error) {
	fmt.Fprint(r.Out, question)
	answer := make(chan string, 1)
	go func() {
		line, err := in.ReadString('\n')
		if errors.Is(err, io.EOF) {
			line = ""
		}
		answer <- strings.TrimSpace(line)
	}()
	select {
	case line := <-answer:
		return line, nil
	case <-r.c.Done():
		fmt.Fprintln(r.Out)
		return "", r.c.Err()
	}
}
