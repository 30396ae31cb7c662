package cloud

import (
	"strconv"
	"sync"
)

// Manners say how hard an emulator makes it for a client.
type Manners struct {
	// PageSize is the most items in one reply.
	PageSize int
	// ThrottleEvery, if set, refuses every so many requests. Their next attempt passes.
	ThrottleEvery int
	// Denied lists the permissions that the operator lacks.
	Denied []string
}

// Throttle returns a function that tells which requests to refuse. Attempts at one request share a key.
func (m Manners) Throttle() func(key string) bool {
	var mu sync.Mutex
	requests, refused := 0, map[string]bool{}
	return func(key string) bool {
		mu.Lock()
		defer mu.Unlock()
		if refused[key] {
			delete(refused, key)
			return false
		}
		requests++
		if m.ThrottleEvery > 0 && requests%m.ThrottleEvery == 0 {
			refused[key] = true
		}
		return refused[key]
	}
}

// Page cuts out the items that a token asks for. next is empty on the last page.
func Page[T any](items []T, size int, token string) (page []T, next string, valid bool) {
	start := 0
	if token != "" {
		var err error
		if start, err = strconv.Atoi(token); err != nil || start < 0 || start > len(items) {
			return nil, "", false
		}
	}
	end := min(start+size, len(items))
	if end < len(items) {
		next = strconv.Itoa(end)
	}
	return items[start:end], next, true
}
