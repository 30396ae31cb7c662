package phrases

import "slices"

// kept is 1 for the bytes that a skeleton keeps.
var kept = [256]uint8{
	'0': 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
	'A': 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
	'a': 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
}

// stretch is how much text is copied at a time: a byte-sized index needs no bounds check.
const stretch = 248

// AppendSkeleton appends the ASCII letters, in lower case, and the digits of text to dst.
// Spacing, quoting and wrapping leave a text's skeleton as it is.
func AppendSkeleton(dst, text []byte) []byte {
	dst = slices.Grow(dst, len(text)+256)
	dst, text = appendByVectors(dst, text)
	for len(text) > 0 {
		part := text[:min(len(text), stretch)]
		n := copyKept((*[256]byte)(dst[len(dst):cap(dst)]), part)
		dst, text = dst[:len(dst)+n], text[len(part):]
	}
	return dst
}

// copyKept has no branch that depends on the text: each byte is stored,
// and the next one overwrites it unless it is kept.
func copyKept(out *[256]byte, text []byte) int {
	_ = out[0]
	var n uint8
	put := func(c byte) {
		out[n] = c | 0x20
		n += kept[c]
	}
	i := 0
	for ; i <= len(text)-8; i += 8 {
		eight := (*[8]byte)(text[i : i+8])
		put(eight[0])
		put(eight[1])
		put(eight[2])
		put(eight[3])
		put(eight[4])
		put(eight[5])
		put(eight[6])
		put(eight[7])
	}
	for _, c := range text[i:] {
		put(c)
	}
	return int(n)
}
