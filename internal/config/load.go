package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"countersign/workspace"
)

const maxSize = 64 << 10

func loadUser(path string, c *Config) error {
	data, err := os.ReadFile(path)
	if path == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return parse(path, data, c)
}

func loadProject(dir string, p *Project) error {
	if _, err := os.Lstat(filepath.Join(dir, FileName)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// A stranger's file could be a FIFO, or a link to something of the user's.
	ws, err := workspace.Open(dir)
	if err != nil {
		return err
	}
	defer ws.Close()
	file, err := ws.Read(FileName)
	if err != nil {
		return err
	}
	if err := parse(FileName, file.Bytes, p); err != nil {
		return err
	}
	if file.Path != FileName {
		// The config is a link, so a patch to its target would change the rules.
		p.Protect = append(p.Protect, file.Path)
	}
	return nil
}

func parse(name string, data []byte, into any) error {
	if len(data) > maxSize {
		return fmt.Errorf("%s is over the limit of %d KiB", name, maxSize>>10)
	}
	text, err := workspace.Decode(data)
	if err != nil {
		return fmt.Errorf("%s: %w; save it as UTF-8", name, err)
	}
	var doc yaml.Node
	dec := yaml.NewDecoder(strings.NewReader(text.String()))
	if err = dec.Decode(&doc); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		err = cmp.Or(pasteFault(text.String()), err)
	}
	if err == nil {
		err = checkKeys(doc.Content[0], reflect.TypeOf(into).Elem(), "")
	}
	if err == nil {
		err = doc.Decode(into)
	}
	if err == nil {
		err = checkEnd(dec)
	}
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		err = errors.New(typeErr.Errors[0])
	}
	if err != nil {
		return fmt.Errorf("%s: %s", name, strings.TrimPrefix(err.Error(), "yaml: "))
	}
	return nil
}

// pasteFault looks for the damage that copying from a web page or a chat does to a
// file. yaml's own errors do not name such a cause.
func pasteFault(text string) error {
	for i, line := range strings.Split(text, "\n") {
		switch {
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			return fmt.Errorf("line %d: it is indented with a tab; use spaces", i+1)
		case strings.HasPrefix(line, "```"):
			return fmt.Errorf("line %d: it is a Markdown fence; remove it", i+1)
		case strings.ContainsRune(line, '\u00a0'):
			return fmt.Errorf("line %d: it has a no-break space; type a plain one", i+1)
		}
	}
	return nil
}

// checkEnd refuses a second YAML document, since its rules would be silently ignored.
func checkEnd(dec *yaml.Decoder) error {
	var more yaml.Node
	err := dec.Decode(&more)
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err == nil && more.Content[0].Tag != "!!null":
		return errorAt(&more, `a second document starts here; remove the "---"`)
	}
	return err
}

// checkKeys refuses keys that the struct t has no field for. It stands in for
// yaml's KnownFields, whose errors speak of Go types and offer no cure.
func checkKeys(node *yaml.Node, t reflect.Type, prefix string) error {
	if node.Alias != nil {
		node = node.Alias
	}
	if node.Tag == "!!null" {
		return nil
	}
	if t.Kind() == reflect.Map && node.Kind != yaml.MappingNode {
		return errorAt(node, "%s takes a name for each command, such as: {name: [program, argument]}", strings.TrimSuffix(prefix, "."))
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	names, types := keysOf(t)
	if node.Kind != yaml.MappingNode {
		return errorAt(node, "expected keys here: %s%s", prefix, strings.Join(names, ", "+prefix))
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0].Value
		i := slices.Index(names, key)
		if i < 0 && isUserKey(prefix, key) {
			return errorAt(pair[0], "a workspace cannot set %q; move it to your own config, %s", key, UserPath())
		}
		if i < 0 {
			return errorAt(pair[0], "unknown key %q; the keys here are %s", prefix+key, strings.Join(names, ", "))
		}
		if err := checkKeys(pair[1], types[i], prefix+key+"."); err != nil {
			return err
		}
	}
	return nil
}

// isUserKey reports whether key is one of those at the top of the user's own config.
func isUserKey(prefix, key string) bool {
	userKeys, _ := keysOf(reflect.TypeFor[Config]())
	return prefix == "" && slices.Contains(userKeys, key)
}

func keysOf(t reflect.Type) (names []string, types []reflect.Type) {
	for _, field := range reflect.VisibleFields(t) {
		if name := field.Tag.Get("yaml"); name != "" && !field.Anonymous {
			names = append(names, name)
			types = append(types, field.Type)
		}
	}
	return names, types
}

func errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", node.Line, fmt.Sprintf(format, args...))
}
