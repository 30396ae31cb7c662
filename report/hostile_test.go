package report

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"html"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/internal/rewrite"
)

// actedOn are characters that a terminal or a browser would not simply show.
const actedOn = "\x00\a\b\x1b\r\x7f\u009b\u202e\u2066\u200b\u2028\U000e0041"

const hostile = "\x1b[2J\x1b]0;title\a" + actedOn + "\nCAUSE: forged\n# heading\n```\n~~~\n" +
	`</pre></title></style><script>document.title="run"</script><img src=x onerror='document.title="run"'> ]]> --> ` +
	"**bold** [link](javascript:x) ![image](x) http://x.example www.x.example @someone | cell | &lt;"

// poisoned adds hostile text to every string but those that choose a wording.
func poisoned[T any](value T) T {
	return rewrite.Strings(value, func(field, text string) string {
		if slices.Contains([]string{"Via", "Effect", "Status", "Pattern", "Result", "Protocol", ""}, field) || text == "" {
			return text
		}
		return text + " " + hostile
	})
}

func hostileReports(t *testing.T, format Format) map[string]string {
	t.Helper()
	return map[string]string{
		"diagnosis": renderDiagnosis(t, format, poisoned(sampleDiagnosis())),
		"run":       renderRun(t, format, poisoned(storedRun(t))),
	}
}

func TestNoFormatPassesOnControlCharacters(t *testing.T) {
	for _, format := range Formats() {
		for kind, text := range hostileReports(t, format) {
			if i := strings.IndexAny(text, actedOn); i >= 0 || !strings.Contains(text, `202e`) {
				t.Errorf("%s as %s holds a control character, or hides that there was one (at %d)", kind, format, i)
			}
		}
	}
}

func TestEvidenceCannotForgeAHeading(t *testing.T) {
	for kind, text := range hostileReports(t, Text) {
		if kind == "diagnosis" {
			// A command keeps its own lines. The sample's last, a here-document, starts at the margin.
			d := poisoned(sampleDiagnosis())
			d.Findings[0].Fix, d.Symptoms[0].Next = nil, nil
			text = renderDiagnosis(t, Text, d)
		}
		if strings.Contains(text, "\nCAUSE: forged") {
			t.Errorf("%s:\n%s", kind, text)
		}
	}
}

func TestJSONLosesNothing(t *testing.T) {
	want := poisoned(sampleDiagnosis())
	var got detectors.Report
	if err := json.Unmarshal([]byte(renderDiagnosis(t, JSON, want)), &got); err != nil || !reflect.DeepEqual(got, want.Report) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestHostileTextStaysTextInJUnit(t *testing.T) {
	for kind, text := range hostileReports(t, JUnit) {
		var got struct {
			Failures []string `xml:"testsuite>testcase>failure"`
		}
		if err := xml.Unmarshal([]byte(text), &got); err != nil || len(got.Failures) == 0 || !strings.Contains(got.Failures[0], "]]> -->") {
			t.Errorf("%s: %v\n%s", kind, err, text)
		}
	}
}

var tag = regexp.MustCompile(`<[^>]*>`)

func markdownAsHTML(t *testing.T, text string) string {
	var out bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(text), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestHostileTextAddsNoMarkdown(t *testing.T) {
	elements := func(text string) []string {
		return slices.DeleteFunc(tag.FindAllString(markdownAsHTML(t, text), -1), func(e string) bool { return e == "<code>" || e == "</code>" })
	}
	harmless := map[string]string{"diagnosis": renderDiagnosis(t, Markdown, sampleDiagnosis()), "run": renderRun(t, Markdown, storedRun(t))}
	for kind, text := range hostileReports(t, Markdown) {
		if got, want := elements(text), elements(harmless[kind]); !slices.Equal(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", kind, got, want)
		}
	}
}

func TestProseRendersAsItsOwnText(t *testing.T) {
	pieces := strings.Split("`,`,\\,*,_,[,],(,),<,>,&,#,-,+,=,~,|,!,1,.,:, , ,a,@,://,www.,amp;,http", ",")
	letters := strings.NewReplacer("`", "", " ", "", "\n", "")
	sentences := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12), func(parts []string) string { return strings.Join(parts, "") })
	for seed := range 5000 {
		text := sentences.Example(seed)
		var m markdown
		m.paragraph(prose(text))
		m.table([]string{""}, [][]string{{text}})
		got := markdownAsHTML(t, m.String())
		got = regexp.MustCompile(`</?(p|code|table|thead|tbody|tr|th|td)>`).ReplaceAllString(got, "")
		if tag.MatchString(got) || letters.Replace(html.UnescapeString(got)) != letters.Replace(text+text) {
			t.Fatalf("%q is written as %q, and shows as %q", text, m.String(), got)
		}
	}
}
