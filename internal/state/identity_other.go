//go:build !linux && !darwin && !windows

package state

// identify returns no identity on this system, so state is found by its path alone.
func identify(string) string { return "" }
