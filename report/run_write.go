package report

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/falterlab/falter/internal/redact"
)

// runFile is the name under which SaveRun keeps a run's JSON.
const runFile = "run.json"

// WriteRun writes the outcome of a run. Text is coloured when w is a terminal.
func WriteRun(w io.Writer, format Format, run Run) error {
	run = run.published()
	if format == JSON {
		return WriteJSON(w, run)
	}
	view := viewRun(displayable(run))
	switch format {
	case Text:
		c := newConsole(w)
		c.run(view)
		return c.flush()
	case Markdown:
		var m markdown
		m.run(view)
		return m.flush(w)
	case JUnit:
		return runSuite(view).write(w)
	case HTML:
		return writePage(w, "run", view)
	default:
		return unknownFormat(format)
	}
}

// published returns the run as readers are promised it: with its schema, no list null,
// and no secret in a reason, which may quote an installer that no collector has redacted.
func (r Run) published() Run {
	r.Schema, r.Results = RunSchema, orEmpty(slices.Clone(r.Results))
	for i := range r.Results {
		result := &r.Results[i]
		result.Reason = redact.All(result.Reason)
		result.Expected, result.Findings = orEmpty(result.Expected), orEmpty(result.Findings)
		result.Symptoms, result.Steps = orEmpty(result.Symptoms), orEmpty(result.Steps)
	}
	return r
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// SaveRun writes run.json, junit.xml and report.html into dir, which it creates if need be.
func SaveRun(dir string, run Run) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, format := range map[string]Format{runFile: JSON, "junit.xml": JUnit, "report.html": HTML} {
		var content bytes.Buffer
		if err := WriteRun(&content, format, run); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), content.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}
