package main

import (
	urfave "github.com/urfave/cli/v2"

	"countersign/cmd/approve/internal/apply"
	"countersign/internal/cli"
)

func exportCommand(s cli.Streams) *urfave.Command {
	return &urfave.Command{
		Name:        "export",
		Usage:       "print a pending proposal as one portable file",
		ArgsUsage:   "[ID]",
		Description: "Without an ID it takes the only pending one.\n\nExample:\n  approve export > fix.json\n  approve -C ../other-clone fix.json --approve",
		Action:      action(s, 1, (*runner).export),
	}
}

func (r *runner) export(arg string) error {
	if err := checkID(arg); err != nil {
		return err
	}
	var data []byte
	err := r.locked(func(*apply.Writer) (err error) {
		var src source
		if arg == "" {
			src, err = r.solePending(r.store.IDs(""))
		} else {
			src, err = r.named(arg)
		}
		if err != nil {
			return err
		}
		r.subject = src.id
		p, err := r.pending(src.id)
		if err == nil {
			data, err = p.Marshal()
		}
		return err
	})
	if err == nil {
		_, err = r.Out.Write(data)
	}
	return err
}
