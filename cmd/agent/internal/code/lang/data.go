package lang

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"countersign/cmd/agent/internal/code/lang/notebook"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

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

// checkFor returns the check for the kind of JSON that a file holds, or nil if it holds
// none. It goes by the file's name, or else by its old text.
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
	oldCheck := strictestCheck(old)
	switch {
	case strict.Has(extension) && oldCheck == nil:
		return checkJSON
	case strict.Has(extension):
		return oldCheck
	case oldCheck == nil:
		return nil
	case !strings.Contains(old, `"`): // a text such as "[]" may be JSON only by chance
		return nil
	case !opensAsJSON(text): // the file is rewritten in another format
		return nil
	case strings.HasSuffix(file, "rc"): // the programs that read such settings allow comments
		return checkCommentedJSON
	}
	return oldCheck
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
	if extension == ".json" {
		return isSettings
	}
	return syntax.Words(".jsonc .code-workspace").Has(extension)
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
	const script = "a.ts" // TypeScript writes comments and strings in the same way
	code, notJSON := syntax.Tokenize(&Of(script).Grammar, script, text)
	for i := range code.Len() {
		if code.Is(i, ",") && code.Is(i+1, "}", "]") {
			notJSON = append(notJSON, code.At(i))
		}
	}
	plain := []byte(text)
	for _, token := range notJSON {
		for i := token.Offset; i < token.End(); i++ {
			if plain[i] != '\n' {
				plain[i] = ' '
			}
		}
	}
	return checkJSON(string(plain))
}

// newFlaw describes a flaw that a notebook has gained, or returns "". The flaws that
// it already had do not count, since the user's tools must put up with them.
func newFlaw(old, text string) string {
	had := map[string]int{}
	if checkJSON(old) == nil {
		for _, flaw := range notebook.Flaws(old) {
			had[flaw.What]++
		}
	}
	for _, flaw := range notebook.Flaws(text) {
		if had[flaw.What] == 0 {
			return flaw.String()
		}
		had[flaw.What]--
	}
	return ""
}
