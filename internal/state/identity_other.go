//go:build !linux && !darwin && !windows

package state

// identify knows no identity here, so state goes by the path alone.
func identify(string) string { return "" }
