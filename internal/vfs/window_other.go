//go:build !linux

package vfs

import "errors"

// Map is refused: elsewhere, syncing a file need not flush what was written to a mapping of it.
func (osFile) Map(_, _ int64) (Window, error) { return nil, errors.ErrUnsupported }
