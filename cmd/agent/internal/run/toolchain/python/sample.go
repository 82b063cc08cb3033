package python

import (
	"cmp"
	"os"
	"path"
	"slices"

	"countersign/cmd/agent/internal/run/testrun"
)

const (
	// sampleBytes bounds the test files of a trace, since loading them is most of its time.
	sampleBytes = 32 << 10
	maxSiblings = 60
)

// siblings returns test files that lie beside these and use the most of the same
// names. A short file has too few tests of its own to rule out any code.
func siblings(p testrun.Project, files []string) (chosen []string) {
	room := sampleBytes
	used := map[string]bool{}
	for _, file := range files {
		room -= len(p.Text(file))
		if room <= 0 {
			return nil
		}
		for _, word := range identifier().FindAllString(p.Text(file), -1) {
			used[word] = true
		}
	}
	sizes := map[string]int{}
	likeness := map[string]float64{}
	var others []string
	entries, _ := os.ReadDir(p.Abs(path.Dir(files[0]))) // an unreadable folder has no tests to offer
	for _, entry := range entries {
		file := path.Join(path.Dir(files[0]), entry.Name())
		isSibling := isTestFile(file) && !slices.Contains(files, file)
		if !isSibling || len(others) == maxSiblings {
			continue
		}
		info, err := entry.Info()
		if err != nil || info.Size() > int64(room) {
			continue
		}
		words := identifier().FindAllString(p.Text(file), -1)
		for _, word := range words {
			if used[word] {
				likeness[file] += 1 / float64(len(words))
			}
		}
		others = append(others, file)
		sizes[file] = int(info.Size())
	}
	slices.SortStableFunc(others, func(a, b string) int { return cmp.Compare(likeness[b], likeness[a]) })
	for _, file := range others {
		if sizes[file] <= room && len(chosen) < otherFiles {
			chosen = append(chosen, file)
			room = room - sizes[file]
		}
	}
	return chosen
}
