// Package edits fits the priors of package mutate to examples of faults, and measures
// what each family of edits is worth. docs/weights.md says how to run it.
package edits

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Run runs the command "fit edits", and returns its exit code.
func Run(args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet("fit", flag.ContinueOnError)
	flags.SetOutput(stderr)
	priors := flags.String("priors", "", "the `file` of priors, whose last column is written anew")
	misses := flags.Bool("misses", false, "list the faults that no edit mends")
	ablates := flags.Bool("ablate", false, "do not fit, but measure the search's edits without each family in turn")
	err := flags.Parse(args)
	incomplete := *priors == "" || flags.NArg() == 0
	if err != nil || incomplete {
		fmt.Fprintln(stderr, "usage: fit edits -priors FILE [-misses | -ablate] EXAMPLES-OR-FOLDER-OF-CASES...")
		return 2
	}
	if err := run(*priors, flags.Args(), *misses, *ablates, stdout); err != nil {
		fmt.Fprintln(stderr, "fit: error:", err)
		return 1
	}
	return 0
}

func run(priorsFile string, sources []string, listMisses, ablates bool, out io.Writer) error {
	estimates, err := readEstimates(priorsFile)
	if err != nil {
		return err
	}
	var faults []fault
	for _, source := range sources {
		read := readFaults
		if info, err := os.Stat(source); err == nil && info.IsDir() {
			read = caseFaults
		}
		more, err := read(source)
		if err != nil {
			return err
		}
		faults = append(faults, more...)
	}
	if ablates {
		ablate(out, faults, estimates)
		return nil
	}
	return fitFile(priorsFile, estimates, faults, listMisses, out)
}

func fitFile(priorsFile string, estimates map[string]float64, faults []fault, listMisses bool, out io.Writer) error {
	examples := observeAll(faults, estimates)
	total, mended := map[string]int{}, map[string]int{}
	for i, f := range faults {
		total[f.Kind]++
		if examples[i] != nil {
			mended[f.Kind]++
		} else if listMisses {
			fmt.Fprintln(out, f)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(total)) {
		fmt.Fprintf(out, "%-18s an edit mends %d of %d\n", kind, mended[kind], total[kind])
	}
	if examples = slices.DeleteFunc(examples, func(e *example) bool { return e == nil }); len(examples) == 0 {
		return errors.New("no edit mends any example")
	}
	report(out, examples)
	shifts := train(examples)
	rows := "name\testimate\tfitted\n"
	for _, name := range slices.Sorted(maps.Keys(estimates)) {
		rows += fmt.Sprintf("%s\t%g\t%.2g\n", name, estimates[name], estimates[name]*math.Exp(shifts[name]))
	}
	return os.WriteFile(priorsFile, []byte(rows), 0o600)
}

func readEstimates(file string) (map[string]float64, error) {
	data, err := os.ReadFile(file)
	estimates := map[string]float64{}
	for _, row := range strings.Split(strings.TrimSpace(string(data)), "\n")[1:] {
		fields := append(strings.Split(row, "\t"), "")
		if estimates[fields[0]], err = strconv.ParseFloat(fields[1], 64); err != nil {
			return nil, fmt.Errorf("%s has no estimate for %q", file, fields[0])
		}
	}
	return estimates, err
}

// report ranks each package's faults with priors that were fitted on the others.
func report(out io.Writer, examples []*example) {
	const folds = 3
	var packages []string
	for _, e := range examples {
		if !slices.Contains(packages, e.from) {
			packages = append(packages, e.from)
		}
	}
	before, after := map[bool][]float64{}, map[bool][]float64{}
	for fold := range folds {
		held := func(e *example) bool { return slices.Index(packages, e.from)%folds == fold }
		shifts := train(slices.DeleteFunc(slices.Clone(examples), held))
		for _, e := range examples {
			if held(e) {
				before[e.real] = append(before[e.real], e.rank(nil))
				after[e.real] = append(after[e.real], e.rank(shifts))
			}
		}
	}
	for i, kind := range []string{"injected", "real"} {
		fmt.Fprintf(out, "%s: the fix's typical rank is %.1f by the estimates, and %.1f once fitted\n", kind, geometricMean(before[i == 1]), geometricMean(after[i == 1]))
	}
}

func geometricMean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}
