package jvm

import (
	"bufio"
	_ "embed" // the worker's source
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"countersign/cmd/agent/internal/run/worker"
	"countersign/workspace"
)

//go:embed helpers/Worker.java
var workerSource []byte

// answerMark starts an answer of Worker.java, among whatever the tests print.
const answerMark = "countersign\t"

// A machine is one JVM that compiles and tests edit after edit. Its compiler stays
// warm, so compiling one file for each edit is quicker than building all of them behind
// switches, and any edit can be tried.
type machine struct {
	scratch, dir string
	classPath    []string

	cmd     *exec.Cmd // nil until it is needed
	input   io.Writer
	answers *bufio.Scanner
}

// ServeWorker answers a worker's requests. dir is the module's folder, and
// classPath is that of its tests.
func ServeWorker(in io.Reader, out io.Writer, scratch, dir string, classPath []string) error {
	if err := os.WriteFile(filepath.Join(scratch, "Worker.java"), workerSource, 0o600); err != nil {
		return err
	}
	m := &machine{scratch: scratch, dir: dir, classPath: withLauncher(classPath)}
	return worker.Serve(in, out, func(req worker.Request, reply func(worker.Result)) error {
		for _, edit := range req.Edits {
			result, err := m.screen(edit, req)
			if err != nil {
				return err
			}
			reply(result)
		}
		return nil
	})
}

// withLauncher adds the jar that starts JUnit 5. A build tool leaves that jar off the
// class path, but keeps it beside the engine's.
func withLauncher(classPath []string) []string {
	const engine, launcher = "junit-platform-engine", "junit-platform-launcher"
	if i := slices.IndexFunc(classPath, func(entry string) bool { return strings.Contains(filepath.Base(entry), engine) }); i >= 0 {
		return append(classPath, strings.ReplaceAll(classPath[i], engine, launcher))
	}
	return classPath
}

func (m *machine) start() (err error) {
	java := "java"
	if home := os.Getenv("JAVA_HOME"); home != "" {
		java = filepath.Join(home, "bin", java)
	}
	list := filepath.Join(m.scratch, "classpath.txt")
	m.cmd = exec.Command(java, "-ea", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", filepath.Join(m.scratch, "Worker.java"), list)
	m.cmd.Dir = m.dir
	m.input, err = m.cmd.StdinPipe()
	output, outputErr := m.cmd.StdoutPipe()
	m.answers = bufio.NewScanner(output)
	return errors.Join(err, outputErr, os.WriteFile(list, []byte(strings.Join(m.classPath, "\n")), 0o600), m.cmd.Start())
}

func (m *machine) screen(edit worker.Edit, req worker.Request) (worker.Result, error) {
	words := []string{strconv.FormatInt(req.Limit().Milliseconds(), 10), "", ""}
	if edit.Hunks != nil {
		data, _ := os.ReadFile(edit.Path) // one that cannot be read has no class
		text, err := workspace.Decode(data)
		isJava := len(data) > 0 && path.Ext(edit.Path) == ".java"
		if err != nil || !isJava {
			return worker.Result{State: worker.Unable}, nil //nolint:nilerr // a fresh run can try it
		}
		lines := slices.Collect(strings.Lines(text.String()))
		words[1], _ = filepath.Abs(edit.Path)
		words[2] = filepath.Join(m.scratch, "edited.txt")
		if err := os.WriteFile(words[2], []byte(edit.Apply(lines, 1, len(lines))), 0o600); err != nil {
			return worker.Result{}, err
		}
	}
	for _, test := range req.Tests {
		words = append(words, test.Key+"#"+test.Short)
	}
	if m.cmd == nil {
		if err := m.start(); err != nil {
			return worker.Result{}, err
		}
	}
	fmt.Fprintln(m.input, strings.Join(words, "\t"))
	result := m.readAnswer()
	// Other classes have their own copy of a constant.
	result.Unsure = slices.ContainsFunc(edit.Hunks, func(h worker.Hunk) bool { return strings.Contains(h.Text, "static final") })
	return result, nil
}

// readAnswer reads the result of one edit. A JVM that ends without an answer could not
// stop a test, so the edit counts as slow.
func (m *machine) readAnswer() worker.Result {
	for m.answers.Scan() {
		answer, marked := strings.CutPrefix(m.answers.Text(), answerMark)
		if !marked {
			continue
		}
		fields := strings.Split(answer, "\t")
		result := worker.Result{State: worker.State(fields[0])}
		for _, field := range fields[1:] {
			var check worker.Check
			figures, message, _ := strings.Cut(field, ";")
			_, _ = fmt.Sscan(figures, &check.Failures, &check.Line, &check.Seconds) // Worker.java always writes all three
			check.Message = message
			result.Checks = append(result.Checks, check)
		}
		return result
	}
	// How the JVM ended does not matter.
	_ = m.cmd.Process.Kill()
	_ = m.cmd.Wait()
	m.cmd = nil
	return worker.Result{State: worker.Slow}
}
