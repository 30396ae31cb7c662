package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/falterlab/falter/detectors/evidence"
)

var (
	//go:embed page/*.html
	pageFiles embed.FS
	//go:embed page/style.css
	pageStyle string
	//go:embed page/copy.js
	pageScript string
)

var pages = sync.OnceValue(func() *template.Template {
	// A browser hashes the script after it has made every line end a newline.
	script := strings.ReplaceAll(pageScript, "\r\n", "\n")
	sum := sha256.Sum256([]byte(script))
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(pageStyle) },
		"script": func() template.JS { return template.JS(script) },
		// Even if markup slipped through, the page could load nothing and run no script but its own.
		"policy": func() string {
			return "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'unsafe-inline'; script-src 'sha256-" +
				base64.StdEncoding.EncodeToString(sum[:]) + "'"
		},
		"spans":   spans,
		"seconds": seconds,
	}).ParseFS(pageFiles, "page/*.html"))
})

func writePage(w io.Writer, name string, data any) error {
	var page bytes.Buffer
	if err := pages().ExecuteTemplate(&page, name+".html", data); err != nil {
		return err
	}
	_, err := page.WriteTo(w)
	return err
}

func writeDiagnosisHTML(w io.Writer, view diagnosisView, b *evidence.Bundle) error {
	page := struct {
		diagnosisView
		Collected string
		Charts    []chart
		Grid      portGrid
	}{diagnosisView: view}
	if b != nil {
		page.Collected = b.CollectedAt.UTC().Format(time.DateTime + " MST")
		page.Charts, page.Grid = displayable(latencyCharts(b)), displayable(newPortGrid(b.Hosts))
	}
	return writePage(w, "diagnosis", page)
}

// stepColours is how many colours style.css has for the steps of a timeline.
const stepColours = 10

// stepNames lists the steps of all timelines, in the order in which they first occur.
func (v runView) stepNames() []string {
	var steps []string
	for _, r := range v.Results {
		for _, s := range r.Steps {
			if !slices.Contains(steps, s.Name) {
				steps = append(steps, s.Name)
			}
		}
	}
	return steps
}

// timelines draws every scenario's steps to one scale.
type timelines struct {
	Steps   []string
	longest float64
}

func (v runView) Timelines() timelines {
	t := timelines{Steps: v.stepNames(), longest: 0.1}
	for _, r := range v.Results {
		var total float64
		for _, s := range r.Steps {
			total += s.Seconds
		}
		t.longest = max(t.longest, total)
	}
	return t
}

func (t timelines) Colour(step string) int { return slices.Index(t.Steps, step) % stepColours }

func (t timelines) Percent(seconds float64) float64 { return tenths(100 * seconds / t.longest) }

// NamedCauses gives the confusion grid's columns: those of its rows first, so that right answers form a diagonal.
func (v runView) NamedCauses() []string {
	var columns, others []string
	for _, row := range v.Confusion {
		columns = append(columns, row.Injected)
		for named := range row.Named {
			others = append(others, named)
		}
	}
	slices.Sort(others)
	return append(columns, slices.DeleteFunc(slices.Compact(others), func(named string) bool { return slices.Contains(columns, named) })...)
}
