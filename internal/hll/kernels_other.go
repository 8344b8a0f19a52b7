//go:build !amd64 || purego

package hll

func merge(dst *[registers]byte, body *[denseBody]byte) { mergePortable(dst, body) }

func pack(body *[denseBody]byte, src *[registers]byte) { packPortable(body, src) }

func tally(h *histogram, src *[registers]byte) { tallyPortable(h, src) }
