//go:build !amd64 || purego

package shapes

func (s *Set) next(text []byte, from int) int { return s.nextPortably(text, from) }
