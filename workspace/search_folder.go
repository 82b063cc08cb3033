package workspace

import (
	"context"
	"path"
	"runtime"
	"slices"
	"sync"

	"countersign/workspace/internal/grep"
)

const (
	maxWorkers   = 12
	filesPerTask = 16
)

// A task is to list one sub-folder of a folder, or to search a run of its files.
type task struct {
	in          *folder
	sub         string
	onlyTracked bool     // in sub, only what git tracks is searched
	files       []string // paths
	taken       bool
	after       []Match // from the finished tasks between this one and the next
}

// An agenda holds the unfinished tasks in the order of the walk. Each worker takes the
// earliest. That way folders are listed in parallel, little work is wasted once there
// are enough matches, and the matches always come out in the same order.
type agenda struct {
	want int
	stop func()

	mu      sync.Mutex
	changed *sync.Cond
	matches []Match // all that come before the first task
	tasks   []*task // in reverse order, since tasks are added and removed near the earliest
}

// newAgenda returns an agenda that calls stop once the first matches, as many as
// wanted, are known. The tasks that are left must still be taken and finished.
func newAgenda(tasks []*task, want int, stop func()) *agenda {
	a := &agenda{want: want, stop: stop, tasks: tasks}
	a.changed = sync.NewCond(&a.mu)
	return a
}

func (w *Workspace) searchFolder(ctx context.Context, q Query, pattern *grep.Pattern, want int) ([]Match, error) {
	start, err := w.descend(q.Dir)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	a := newAgenda(w.tasks(start, q), want, stop)
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() {
			scanner := pattern.NewScanner()
			buf := make([]byte, blockSize)
			for t := a.take(); t != nil; t = a.take() {
				if t.sub == "" || ctx.Err() != nil {
					a.finish(t, t.search(ctx, scanner, buf, want), nil)
				} else if sub, err := t.in.visit(t.sub, t.onlyTracked); err == nil {
					a.finish(t, nil, w.tasks(sub, q))
				} else {
					a.finish(t, nil, nil)
				}
			}
		})
	}
	workers.Wait()
	return a.matches, nil
}

// tasks returns the tasks for what f holds, in reverse order. It releases f, which
// stays open until each of them has finished.
func (w *Workspace) tasks(f *folder, q Query) (tasks []*task) {
	defer f.release()
	add := func(sub string) *task {
		f.retain()
		tasks = append(tasks, &task{in: f, sub: sub})
		return tasks[len(tasks)-1]
	}
	var run *task
	for e, skipped := range w.visible(f) {
		if e.Dir {
			add(path.Base(e.Path)).onlyTracked = skipped
			run = nil
		} else if !e.Link && q.chooses(e.Path) {
			if run == nil || len(run.files) == filesPerTask {
				run = add("")
			}
			run.files = append(run.files, e.Path)
		}
	}
	slices.Reverse(tasks)
	return tasks
}

func (t *task) search(ctx context.Context, scanner *grep.Scanner, buf []byte, want int) (matches []Match) {
	for _, rel := range t.files {
		if ctx.Err() != nil || len(matches) >= want {
			break
		}
		// A file that is not text, or cannot be read, is passed over.
		if file, size, err := t.in.open(path.Base(rel)); err == nil {
			matches, _ = appendMatches(ctx, matches, want, scanner, textFile{file: file, size: size, buf: buf}, rel)
			file.Close()
		}
	}
	return matches
}

// take returns the earliest task that no worker has, or nil when all are done.
func (a *agenda) take() *task {
	a.mu.Lock()
	defer a.mu.Unlock()
	for len(a.tasks) > 0 {
		for _, t := range slices.Backward(a.tasks) {
			if !t.taken {
				t.taken = true
				return t
			}
		}
		a.changed.Wait()
	}
	return nil
}

// finish replaces t by the matches or the tasks that came of it.
func (a *agenda) finish(t *task, matches []Match, tasks []*task) {
	t.in.release()
	a.mu.Lock()
	defer a.mu.Unlock()
	defer a.changed.Broadcast()
	i := len(a.tasks) - 1
	for a.tasks[i] != t {
		i--
	}
	a.tasks = slices.Replace(a.tasks, i, i+1, tasks...)
	before := &a.matches
	if i < len(a.tasks) {
		before = &a.tasks[i].after
	}
	if len(*before) < a.want {
		*before = append(append(*before, matches...), t.after...)
	}
	if len(a.matches) >= a.want {
		a.stop()
	}
}
