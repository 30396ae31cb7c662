package evidence

// Cloud is what a cloud's API says about one cluster.
type Cloud struct {
	Provider string `json:"provider"`
}
