package history

import (
	"countersign/internal/pathkind"
	"countersign/workspace"
)

// A version is a file at one time. The zero version is a file that is not there.
type version struct {
	text             string
	exists, withheld bool
}

func (r *Repository) at(tree, path string) version {
	if tree == "" {
		return version{}
	}
	switch o := r.read(tree + path); {
	case o.id == "":
		return version{}
	case o.kind != "blob", o.data == nil:
		return version{exists: true, withheld: true}
	default:
		return versionOf(o.data)
	}
}

// versionOf withholds what is not text, and a private key under any name.
func versionOf(data []byte) version {
	text, err := workspace.Decode(data)
	if err != nil || pathkind.IsPrivateKey(data) {
		return version{exists: true, withheld: true}
	}
	return version{text: text.String(), exists: true}
}
