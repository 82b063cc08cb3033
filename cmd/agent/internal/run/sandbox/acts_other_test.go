//go:build !linux

package sandbox

func systemActs() map[string]act { return nil }

func systemHas(level Level) bool { return level == None }
