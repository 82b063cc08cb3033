//go:build !linux

package sandbox

import (
	"context"
	"errors"
)

func landlockABI() int { return 0 }

func (s *Sandbox) runOnOverlay(context.Context, *plan, Job) (Result, error) {
	return Result{}, errors.ErrUnsupported
}

// watcher cannot tell whether a folder has changed, so each folder's stamp is compared.
type watcher struct{}

func (watcher) add(string)   {}
func (watcher) quiet() bool  { return false }
func (watcher) close() error { return nil }

func listeningPorts() (ports map[string]bool, known bool) { return nil, false }
