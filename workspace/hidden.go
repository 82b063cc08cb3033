package workspace

import (
	"context"
	"io/fs"
)

// HiddenFiles returns the paths of the files and links that are Hidden, whether or
// not git ignores them. It leaves out .git and dependency folders, and follows no link.
// Their content is still refused.
func (w *Workspace) HiddenFiles(ctx context.Context) ([]string, error) {
	top, err := w.descend(".")
	if err != nil {
		return nil, err
	}
	return w.appendHidden(ctx, nil, top), ctx.Err()
}

// appendHidden adds the hidden files under f, and releases f.
func (w *Workspace) appendHidden(ctx context.Context, paths []string, f *folder) []string {
	defer f.release()
	for _, child := range f.entries {
		name := child.Name()
		isFolder := child.IsDir() && child.Type()&fs.ModeSymlink == 0
		switch {
		case ctx.Err() != nil:
			return paths
		case inGit(foldName(name)):
		case !isFolder:
			if w.Hidden(f.join(name)) {
				paths = append(paths, f.join(name))
			}
		case !f.isDependency(name):
			if sub, err := f.child(name, true); err == nil {
				paths = w.appendHidden(ctx, paths, sub)
			}
		}
	}
	return paths
}
