package records

import "bytes"

// boundaryReach is how many lines back from the end a boundary is looked for.
const boundaryReach = 256

// Boundary returns a length at which text, the start of a longer log, can be cut without parting
// a record. It returns 0 when there is no such place yet.
func Boundary(text []byte) int {
	best, bestLength := 0, len(text)
	end := bytes.LastIndexByte(text, '\n') + 1
	line, _ := cutLine(text[end:])
	next := newRecord(line, 0)
	for tried := 0; end > 0 && tried < boundaryReach; tried++ {
		start := bytes.LastIndexByte(text[:end-1], '\n') + 1
		line, _ = cutLine(text[start:end])
		r := newRecord(line, 0)
		if e, _ := entryOf(&r); !e.partial || best == 0 && tried == boundaryReach-1 {
			if endsRecord(&r, &next) {
				return end
			}
			// Failing that, the shortest line is the least likely to be wrapped.
			if len(line) < bestLength {
				best, bestLength = end, len(line)
			}
		}
		end, next = start, r
	}
	return best
}

// endsRecord reports whether a line is blank, or surely not continued by the next.
func endsRecord(line, next *Record) bool { return len(line.Text()) == 0 || follows(line, line, next) }
