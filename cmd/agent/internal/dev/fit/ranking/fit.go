// Package ranking writes the weights by which package locate ranks lines, from cases whose
// faults are known. docs/weights.md says how to run it.
//
// It runs the cases' tests only in the sandbox, and changes none of their files.
package ranking

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// priorsFile has the form of weights.tsv, with estimates that were made by hand.
//
//go:embed priors.tsv
var priorsFile string

// Run runs the command "fit ranking", and returns its exit code.
func Run(args []string, stdout, stderr io.Writer) int {
	cache, _ := os.UserCacheDir() // without one, the default is in the current folder
	flags := flag.NewFlagSet("fit", flag.ContinueOnError)
	flags.SetOutput(stderr)
	out := flags.String("out", "", "the `file` to write the weights to")
	ablated := flags.String("ablate", "", "do not fit, but measure the weights in this `file` without each clue in turn")
	without := flags.String("without", "", "with -ablate, first take out these `clues`, which spaces separate")
	c := collector{log: stderr}
	flags.StringVar(&c.cache, "cache", filepath.Join(cache, "countersign-fit"), "the `folder` that keeps each case's runs")
	flags.IntVar(&c.injections, "inject", 6, "how many faults to try to inject beside each real one")
	if flags.Parse(args) != nil || flags.NArg() == 0 {
		fmt.Fprintln(stderr, "usage: fit ranking [flags] FOLDER-OF-CASES...")
		return 2
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var err error
	if *ablated != "" {
		err = ablateAll(ctx, c, flags.Args(), *ablated, strings.Fields(*without), stdout)
	} else {
		err = fitAll(ctx, c, flags.Args(), *out, stdout)
	}
	if err != nil {
		fmt.Fprintln(stderr, "fit: error:", err)
		return 1
	}
	return 0
}

func ablateAll(ctx context.Context, c collector, folders []string, file string, without []string, stdout io.Writer) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	weights, err := parseTable(string(data))
	if err != nil {
		return err
	}
	for _, name := range without {
		if !slices.Contains(weights.clues, name) {
			return fmt.Errorf("%s has no clue %q", file, name)
		}
	}
	examples, err := c.examples(ctx, folders, weights)
	if err != nil {
		return err
	}
	ablate(stdout, examples, weights, without)
	return nil
}

func fitAll(ctx context.Context, c collector, folders []string, out string, stdout io.Writer) error {
	priors, err := parseTable(priorsFile)
	if err != nil {
		return err
	}
	examples, err := c.examples(ctx, folders, priors)
	if err != nil {
		return err
	}
	fitted := priors
	for column := range priors.columns {
		own := slices.DeleteFunc(slices.Clone(examples), func(e *example) bool { return e.column != column })
		fitted.columns[column] = fit(own, priors.columns[column])
		report(stdout, columnNames()[column], own, priors.columns[column])
	}
	if out == "" {
		return nil
	}
	return os.WriteFile(out, []byte(fitted.String()), 0o644)
}

// The columns of a table.
const covered, uncovered = 0, 1

func columnNames() [2]string { return [2]string{"covered", "uncovered"} }

// A table is the contents of weights.tsv.
type table struct {
	clues   []string
	columns [2][]float64
}

func parseTable(text string) (t table, err error) {
	for _, row := range strings.Split(strings.TrimSpace(text), "\n")[1:] {
		fields := strings.Fields(row)
		if len(fields) != 1+len(t.columns) {
			return t, fmt.Errorf("the row %q needs a clue and two weights", row)
		}
		t.clues = append(t.clues, fields[0])
		for i := range t.columns {
			weight, err := strconv.ParseFloat(fields[1+i], 64)
			if err != nil {
				return t, err
			}
			t.columns[i] = append(t.columns[i], weight)
		}
	}
	return t, nil
}

func (t table) String() string {
	text := fmt.Sprintf("clue\t%s\t%s\n", columnNames()[covered], columnNames()[uncovered])
	for k, clue := range t.clues {
		text += fmt.Sprintf("%s\t%.2f\t%.2f\n", clue, t.columns[covered][k], t.columns[uncovered][k])
	}
	return text
}
