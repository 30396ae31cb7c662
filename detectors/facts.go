package detectors

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"al.essio.dev/pkg/shellescape"
)

// Facts are the named groups of a message, and these, where the log gives them:
//
//	node                  the machine that the message is about
//	distro                rke2, k3s, rke, microk8s, minikube, k0s or talos
//	count, times          how often the log shows the message: "3", "3 times"
//	span                  the time from the first to the last, with a leading space: " in 4m10s"
//	period                the same as a bare duration
//	fastest, slowest, mean, range   of the group "took"; range is "120ms to 480ms", or one value
type Facts map[string]string

// placeholder matches {fact} and {fact|fallback}, and what only looks like them: ${var}, %{format}.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[$%]?\{([a-zA-Z]\w*)(?:\|([^{}]*))?\}`)
})

// Text fills in a template: {port} stands for a fact, and {port|6443} has a fallback.
func (f Facts) Text(template string) string {
	return f.expand(template, func(value string) string { return value })
}

// Command is as Text, and quotes each fact for the shell. No placeholder may stand inside quotes.
func (f Facts) Command(template string) string { return f.expand(template, shellescape.Quote) }

func (f Facts) expand(template string, quote func(string) string) string {
	return placeholder().ReplaceAllStringFunc(template, func(match string) string {
		parts := placeholder().FindStringSubmatch(match)
		switch value, known := f[parts[1]]; {
		case match[0] != '{':
			return match
		case value != "":
			return quote(value)
		case known || strings.Contains(match, "|"):
			return parts[2]
		}
		return match
	})
}

// Int returns a fact as a number, or 0.
func (f Facts) Int(name string) int {
	n, _ := strconv.Atoi(f[name])
	return n
}

// Duration returns a fact as a duration, or 0.
func (f Facts) Duration(name string) time.Duration {
	d, _ := time.ParseDuration(f[name])
	return d
}

// Step fills in the templates of a step. An empty Where is the machine that the message is about.
func (f Facts) Step(s Step) Step {
	s.Where = f.Text(cmp.Or(s.Where, "{node|the node that logged this}"))
	s.Why, s.Command = f.Text(s.Why), f.Command(s.Command)
	return s
}

// steps makes a Fix from templates.
func steps(templates ...Step) func(Facts) []Step {
	return func(f Facts) []Step {
		filled := make([]Step, len(templates))
		for i, s := range templates {
			filled[i] = f.Step(s)
		}
		return filled
	}
}
