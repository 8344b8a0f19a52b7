//go:build !amd64 || purego

package rdb

func checksum(sum uint64, p []byte) uint64 { return checksumPortable(sum, p) }
