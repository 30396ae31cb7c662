package report

import (
	"io"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/detectors/evidence"
)

// Diagnosis is an answer, and the evidence that it was drawn from.
type Diagnosis struct {
	detectors.Report
	// Evidence may be nil. The HTML report draws its charts from it.
	Evidence *evidence.Bundle `json:"-"`
}

// WriteDiagnosis writes a diagnosis. Text is coloured when w is a terminal.
func WriteDiagnosis(w io.Writer, format Format, d Diagnosis) error {
	if format == JSON {
		return WriteJSON(w, d.Report)
	}
	view := viewDiagnosis(displayable(d.Report))
	switch format {
	case Text:
		c := newConsole(w)
		c.diagnosis(view)
		return c.flush()
	case Markdown:
		var m markdown
		m.diagnosis(view)
		return m.flush(w)
	case JUnit:
		return diagnosisSuite(view).write(w)
	case HTML:
		return writeDiagnosisHTML(w, view, d.Evidence)
	default:
		return unknownFormat(format)
	}
}
