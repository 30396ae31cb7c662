//go:build !amd64 || purego

package phrases

func appendByVectors(dst, text []byte) (grown, rest []byte) { return dst, text }
