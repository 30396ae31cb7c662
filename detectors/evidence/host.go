package evidence

// Host is what is known about one machine, from inside it or from outside.
type Host struct {
	Name string `json:"name"`
}
