// Package commit lets git commit an applied proposal apart from the user's other
// edits, even those in the same files.
//
// approve starts no process and reads none of git's objects. Instead it prints a git
// command that runs commit.sh, in the shell that git has on every system. The script
// does all that needs git, and calls approve for two steps: Unpack and Merge.
package commit

import (
	_ "embed" // for the script
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"countersign/internal/gitindex"
	"countersign/internal/state"
)

//go:embed commit.sh
var script string

const alias = "commit-proposal"

// Install writes the script to the state folder of the workspace in dir, with a
// git config that makes it an alias. It returns the command that commits the
// proposal with this ID, from any folder.
func Install(st state.Dir, dir, id string) ([]string, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	scriptFile := st.Path("commit.sh")
	configFile := st.Path("commit")
	command := "!sh"
	for _, path := range []string{scriptFile, program, dir, st.Root} {
		command += " " + quoteForShell(filepath.ToSlash(path))
	}
	config := fmt.Sprintf("[alias]\n\t%s = %s\n", alias, quoteForConfig(command))
	err = errors.Join(state.WriteFile(scriptFile, []byte(script)), state.WriteFile(configFile, []byte(config)))
	return []string{"git", "-c", "include.path=" + filepath.ToSlash(configFile), alias, id}, err
}

func quoteForShell(word string) string {
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func quoteForConfig(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value) + `"`
}

// ErrSeveralRepositories says that no one commit can hold the files.
var ErrSeveralRepositories = errors.New("the proposal's files are not all in one git repository, so no one commit can hold them")

// Repository returns the top of the working tree that has these files of the
// workspace in dir, which may be a submodule's. It returns "" if there is none.
func Repository(dir string, paths []string) (string, error) {
	var top string
	for i, path := range paths {
		nearest := gitindex.Top(filepath.Dir(filepath.Join(dir, path)))
		if _, err := os.Stat(filepath.Join(gitindex.Folder(nearest), "HEAD")); err != nil {
			nearest = "" // git takes no such folder for a repository
		}
		if i > 0 && nearest != top {
			return "", ErrSeveralRepositories
		}
		top = nearest
	}
	return top, nil
}
