package lang

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"countersign/cmd/agent/internal/code/lang/javascript"
	"countersign/cmd/agent/internal/code/lang/notebook"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// Parts returns the code that a component or a notebook holds, or nil for any other file.
func Parts(file, text string) []spec.Part {
	if extensionOf(file) == notebook.Extension {
		return notebook.Cells(text)
	}
	return javascript.Scripts(file, text)
}

// DataError says why text is not valid as the data file that old was. It returns ""
// if it is, or if the file is not JSON of some kind. old is "" for a new file.
func DataError(file, old, text string) string {
	check := checkFor(file, old, text)
	if check == nil {
		return ""
	}
	if err := check(text); err != nil {
		return err.Error()
	}
	if extensionOf(file) == notebook.Extension {
		return newFlaw(old, text)
	}
	return ""
}

func extensionOf(file string) string { return strings.ToLower(path.Ext(file)) }

// checkFor knows a JSON file by its name, or else by what it held.
func checkFor(file, old, text string) func(string) error {
	const (
		strict syntax.Words = ".json .ipynb .geojson .topojson .jsonld .webmanifest .har .avsc .gltf .arb .sarif .tfstate .xcstrings"
		lines  syntax.Words = ".jsonl .ndjson"
		// JSON is valid in these, and so is much else.
		wider syntax.Words = ".yaml .yml .json5 .hjson .md .txt .log"
	)
	extension := extensionOf(file)
	switch {
	case allowsComments(file):
		return checkCommentedJSON
	case lines.Has(extension):
		return checkJSONLines
	case wider.Has(extension), Of(file) != nil, isTemplate(file):
		return nil
	}
	held := strictestCheck(old)
	switch {
	case strict.Has(extension) && held == nil:
		return checkJSON
	case strict.Has(extension):
		return held
	case held == nil, !strings.Contains(old, `"`), !opensAsJSON(text): // it was JSON by chance, or is rewritten in another form
		return nil
	case strings.HasSuffix(file, "rc"): // the readers of such settings take comments
		return checkCommentedJSON
	}
	return held
}

// strictestCheck returns the first check that text passes, or nil.
func strictestCheck(text string) func(string) error {
	if !opensAsJSON(text) {
		return nil
	}
	for _, check := range []func(string) error{checkJSON, checkJSONLines, checkCommentedJSON} {
		if check(text) == nil {
			return check
		}
	}
	return nil
}

func opensAsJSON(text string) bool { return spec.Phrases{"{", "["}.Start(strings.TrimSpace(text)) }

func allowsComments(file string) bool {
	names := spec.Phrases{"tsconfig", "jsconfig", "devcontainer", ".devcontainer", ".eslintrc", ".babelrc", "deno.", "turbo."}
	isSettings := names.Start(path.Base(file)) || path.Base(path.Dir(file)) == ".vscode"
	extension := extensionOf(file)
	return syntax.Words(".jsonc .code-workspace").Has(extension) || extension == ".json" && isSettings
}

func checkJSON(text string) error { return checkJSONFrom(1, text) }

func checkJSONFrom(line int, text string) error {
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%w, on line %d", err, line+strings.Count(text[:max(bad.Offset-1, 0)], "\n"))
	}
	return err
}

func checkJSONLines(text string) error {
	for i, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		if err := checkJSONFrom(i+1, line); err != nil {
			return err
		}
	}
	return nil
}

// checkCommentedJSON allows comments, and a comma after a last item.
func checkCommentedJSON(text string) error {
	const script = "a.ts" // whose comments and strings are the same
	code, spare := syntax.Tokenize(&Of(script).Grammar, script, text)
	for i := range code.Len() {
		if code.Is(i, ",") && code.Is(i+1, "}", "]") {
			spare = append(spare, code.At(i))
		}
	}
	plain := []byte(text)
	for _, token := range spare {
		for i := token.Offset; i < token.End(); i++ {
			if plain[i] != '\n' {
				plain[i] = ' '
			}
		}
	}
	return checkJSON(string(plain))
}

// newFlaw passes over the flaws that a notebook had, which its readers must put up with.
func newFlaw(old, text string) string {
	had := map[string]int{}
	if checkJSON(old) == nil {
		for _, flaw := range notebook.Flaws(old) {
			had[flaw.What]++
		}
	}
	for _, flaw := range notebook.Flaws(text) {
		if had[flaw.What]--; had[flaw.What] < 0 {
			return flaw.String()
		}
	}
	return ""
}
