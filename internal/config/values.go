package config

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"
)

// A Command is an argument list. It may be written as one string, as long as
// that needs no shell.
type Command []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (c *Command) UnmarshalYAML(node *yaml.Node) error {
	words, err := scalars(node)
	if err != nil {
		return err
	}
	if node.Kind == yaml.ScalarNode {
		line := strings.TrimSpace(node.Value)
		var ok bool
		if words, ok = splitWords(line); !ok {
			return errorAt(node, "this command needs a shell, and none is used; write it as a list, such as [sh, -c, %q]", line)
		}
	}
	if len(words) == 0 || words[0] == "" {
		return errorAt(node, "the command is empty; write it as a list, such as [./run-tests, --all]")
	}
	*c = words
	return nil
}

// SplitCommand splits a command that is written as one string, as in a config.
func SplitCommand(line string) (Command, error) {
	words, ok := splitWords(strings.TrimSpace(line))
	switch {
	case !ok:
		return nil, errors.New("this command needs a shell, and none is used")
	case len(words) == 0 || words[0] == "":
		return nil, errors.New("the command is empty")
	}
	return words, nil
}

// splitWords splits line at spaces outside quotes. It fails on anything that a
// shell would act on. A backslash is kept, since it is far likelier to be part
// of a Windows path than an escape.
func splitWords(line string) (words []string, ok bool) {
	var word strings.Builder
	var quote rune
	inWord := false
	for _, r := range line + " " {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote == '"' && strings.ContainsRune("$`", r):
			return nil, false
		case quote != 0:
			word.WriteRune(r)
		case strings.ContainsRune("|&;<>()$`*?\n", r):
			return nil, false
		case r == '=' && len(words) == 0: // sets a variable
			return nil, false
		case r == '~' && !inWord:
			return nil, false
		case r == '"' || r == '\'':
			quote = r
			inWord = true
		case r != ' ' && r != '\t':
			word.WriteRune(r)
			inWord = true
		case inWord:
			words = append(words, word.String())
			inWord = false
			word.Reset()
		}
	}
	hasEscape := strings.Contains(line, `\ `) || strings.Contains(line, `\"`)
	return words, quote == 0 && !hasEscape
}

// Globs are patterns for paths. As in .gitignore, one without a slash matches
// at any depth, and one that matches a folder covers all that is in it.
type Globs []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (g *Globs) UnmarshalYAML(node *yaml.Node) error {
	globs, err := scalars(node)
	if err != nil {
		return err
	}
	for _, written := range globs {
		glob := strings.TrimSuffix(strings.ReplaceAll(strings.TrimSpace(written), `\`, "/"), "/")
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return errorAt(node, `%q is not a valid glob; write one such as "data/**"`, written)
		}
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		*g = append(*g, strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/"))
	}
	return nil
}

// Services are addresses: a host with a port, or the absolute path of a Unix socket.
type Services []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (s *Services) UnmarshalYAML(node *yaml.Node) error {
	addresses, err := scalars(node)
	if err != nil {
		return err
	}
	hostAndPort := regexp.MustCompile(`^(?:[\w.-]+|\[[\da-fA-F:]+\]):([1-9]\d*)$`)
	for _, address := range addresses {
		address = strings.TrimSpace(address)
		hasPort := false
		if m := hostAndPort.FindStringSubmatch(address); m != nil {
			_, err := strconv.ParseUint(m[1], 10, 16)
			hasPort = err == nil
		}
		if !hasPort && !strings.HasPrefix(address, "/") {
			return errorAt(node, "%q is not an address; write one such as 127.0.0.1:5432, or the absolute path of a socket", address)
		}
		*s = append(*s, address)
	}
	return nil
}

// scalars returns a list of words, or a lone one, just as written: 1.10 stays
// "1.10", and null stays "null".
func scalars(node *yaml.Node) ([]string, error) {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	var words []string
	for _, item := range items {
		if item.Kind != yaml.ScalarNode {
			return nil, errorAt(item, `expected a list of words, such as [a, "b c"]`)
		}
		words = append(words, item.Value)
	}
	return words, nil
}

// A Duration is a positive time with its unit.
type Duration time.Duration

// UnmarshalYAML implements yaml.Unmarshaler.
func (d *Duration) UnmarshalYAML(node *yaml.Node) error {
	parsed, err := time.ParseDuration(strings.ReplaceAll(node.Value, " ", ""))
	if err != nil || parsed <= 0 {
		return errorAt(node, "%q is not a time; write one with its unit, such as 90s or 2m", node.Value)
	}
	*d = Duration(parsed)
	return nil
}

// A Number is a positive whole number. yaml itself would read 1.9 as 1.
type Number int

// UnmarshalYAML implements yaml.Unmarshaler.
func (n *Number) UnmarshalYAML(node *yaml.Node) error {
	parsed, err := strconv.ParseInt(node.Value, 10, 32)
	if err != nil || parsed <= 0 {
		return errorAt(node, "%q is not a positive whole number", node.Value)
	}
	*n = Number(parsed)
	return nil
}
