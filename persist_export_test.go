package ember

import "github.com/ember/ember/internal/vfs"

// WithFS puts a store's directories on another file system.
func WithFS(fsys vfs.FS) Option {
	return func(o *options) error {
		o.disk.FS = fsys
		return nil
	}
}

// WithBusyCalls sets after how many write calls in a second the log goes on through a window.
func WithBusyCalls(n int) Option {
	return func(o *options) error {
		o.disk.BusyCalls = n
		return nil
	}
}

// WithSlack sets how large the log grows before it is compacted.
func WithSlack(bytes int64) Option {
	return func(o *options) error {
		o.disk.Slack = bytes
		return nil
	}
}
