//go:build !amd64 || purego

package shapes

func (s *Set) skipByVectors(_ []byte, from int) int { return from }
