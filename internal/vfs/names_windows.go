package vfs

import (
	"os"

	"golang.org/x/sys/windows"
)

// Rename implements FS. It writes through, which stands in for the directory sync that Windows lacks.
func (OS) Rename(from, to string) error {
	source, err := windows.UTF16PtrFromString(from)
	if err != nil {
		return err
	}
	target, err := windows.UTF16PtrFromString(to)
	if err != nil {
		return err
	}
	if err := windows.MoveFileEx(source, target, windows.MOVEFILE_REPLACE_EXISTING|windows.MOVEFILE_WRITE_THROUGH); err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// SyncDir implements FS. NTFS journals names in order, and Rename and File.Sync flush that journal.
func (OS) SyncDir(string) error { return nil }
