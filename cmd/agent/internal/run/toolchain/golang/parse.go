package golang

import (
	"errors"
	"go/parser"
	"go/token"
	"path"

	"countersign/cmd/agent/internal/run/sandbox"
	"countersign/cmd/agent/internal/run/testrun"
)

const parseHelper = "--countersign-go-parse"

// parseCommand uses the parser in this program, so it works where Go is not installed.
func parseCommand(_ testrun.Project, file string) []string {
	if path.Ext(file) != ".go" {
		return nil
	}
	return []string{sandbox.Self, parseHelper, file}
}

func parseFile(args []string) error {
	if len(args) != 1 {
		return errors.New("the parse helper takes one file")
	}
	_, err := parser.ParseFile(token.NewFileSet(), args[0], nil, parser.SkipObjectResolution)
	return err
}
