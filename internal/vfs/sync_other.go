//go:build !linux

package vfs

// WriteBack has no system call to make here.
func (osFile) WriteBack(_, _ int64) {}
