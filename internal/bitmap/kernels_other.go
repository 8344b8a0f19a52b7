//go:build !amd64 || purego

package bitmap

func count(data []byte) int64 { return countPortable(data) }

func leading(data []byte, b byte) int { return leadingPortable(data, b) }

func fold(op Op, dst []byte, inputs [][]byte) { foldPortable(op, dst, inputs, 0) }
