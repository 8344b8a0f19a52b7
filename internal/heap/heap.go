// Package heap tells how many bytes Go's allocator really takes for an object.
//
// The allocator rounds a small object up to one of about seventy size classes
// and a large one up to whole pages. A memory limit that ignored this would be
// off by up to a third, so every structure counts its bytes through here.
//
// It also has two ways to spare the allocator work: [Copier] and [Uncleared].
package heap

const (
	maxSmall   = 32 << 10
	pageSize   = 8 << 10
	headerSize = 8

	// An object with pointers carries a header once it has more words than a
	// word has bits: above 512 bytes on a 64-bit machine.
	wordSize      = 4 << (^uint(0) >> 63)
	maxHeaderless = wordSize * wordSize * 8
)

// classOf maps a size, in units of 8 bytes rounded up, to its class. An object
// under 16 bytes may share a block, and is counted as if it had 8 or 16.
var classOf = func() (table [maxSmall/8 + 1]uint16) {
	classes := []uint16{
		0, 8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256,
		288, 320, 352, 384, 416, 448, 480, 512, 576, 640, 704, 768, 896, 1024, 1152, 1280,
		1408, 1536, 1792, 2048, 2304, 2688, 3072, 3200, 3456, 4096, 4864, 5376, 6144, 6528,
		6784, 6912, 8192, 9472, 9728, 10240, 10880, 12288, 13568, 14336, 16384, 18432, 19072,
		20480, 21760, 24576, 27264, 28672, 32768,
	}
	for i := range table {
		if i*8 > int(classes[0]) {
			classes = classes[1:]
		}
		table[i] = classes[0]
	}
	return table
}()

// Size returns the bytes taken by an object of n bytes that holds no pointers.
func Size(n int) int64 {
	if uint(n) <= maxSmall {
		return int64(classOf[(n+7)/8])
	}
	return (int64(n) + pageSize - 1) &^ (pageSize - 1)
}

// SizeWithPointers returns the bytes taken by an object of n bytes that holds pointers.
func SizeWithPointers(n int) int64 {
	if n > maxHeaderless && n <= maxSmall-headerSize {
		n += headerSize
	}
	return Size(n)
}
