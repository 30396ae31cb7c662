package logs_test

import (
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/falterlab/falter/detectors/collect/logs"
	"github.com/falterlab/falter/detectors/evidence"
)

var patterns = []evidence.Pattern{
	{ID: "slow", Phrases: []string{"took too long"}, Regexp: `took too long \((?P<took>\S+)\) to execute`},
	{ID: "quota", Phrases: []string{"exceeded. Limit:"}, Regexp: `Quota '(?P<quota>\w+)' exceeded\. Limit: (?P<limit>[\d.]+) in region (?P<region>[\w-]+)\.`},
	{ID: "dial", Phrases: []string{"connect: no route to host"}, Regexp: `Get "https://(?P<address>[\d.:]+)/[^"]*": dial tcp`},
	{ID: "denied", Phrases: []string{"avc:  denied"}, Regexp: `comm="(?P<program>\w+)"`, Unless: `permissive=1`},
	{ID: "skew", Phrases: []string{"control plane version >= "}, Regexp: `>= (?P<least>[\d.]*\d)`},
	{ID: "account", Phrases: []string{"gserviceaccount.com doesn't exist"}, Regexp: `account (?P<account>\S+) doesn't`},
	{ID: "code", Phrases: []string{"x509", "NOSPACE"}},
}

var cleanLines = []string{
	`2021-06-07 08:09:10.111213 W | etcdserver: read-only range request "key:\"/registry/pods/\" " with result "range_response_count:0 size:6" took too long (250ms) to execute`,
	`2021-06-07 08:09:11.000000 I | mvcc: store.index: compact 5120`,
	`E0607 08:09:12.000001     812 instance.go:77] Instance 'gke-a-pool-1' creation failed: Quota 'IN_USE_ADDRESSES' exceeded.  Limit: 8.0 in region europe-west4.`,
	`time="2021-06-07T08:09:13Z" level=error msg="Get \"https://10.1.2.3:6443/version?timeout=5s&watch=1\": dial tcp 10.1.2.3:6443: connect: no route to host"`,
	`type=AVC msg=audit(1623053354.250:90): avc:  denied  { write } for  pid=31 comm="etcd" name="member" scontext=system_u:system_r:container_t:s0 tclass=dir permissive=0`,
	`type=AVC msg=audit(1623053355.250:91): avc:  denied  { write } for  pid=32 comm="agent" name="state" scontext=system_u:system_r:container_t:s0 tclass=dir permissive=1`,
	`[preflight] this kubeadm only supports deploying clusters with the control plane version >= 1.28.0. Current version: v1.25.3`,
	`{"level":"error","ts":"2021-06-07T08:09:16.500+0200","msg":"service account nodes@p-1.iam.gserviceaccount.com doesn't exist","attempt":3}`,
	`2021-06-07 08:09:17.000000 W | etcdserver: request "header:<ID:7 > lease_revoke:<id:9>" with result "size:28" took too long (1.5s) to execute`,
}

// summary is a sighting without its text and times.
type summary struct {
	Pattern            string
	Fields             map[string]string
	Count, First, Last int
	Took               evidence.Durations
}

// cleanSummaries is what cleanLines show, given the line where each of them starts.
func cleanSummaries(starts []int) []summary {
	once := func(pattern string, line int, fields map[string]string) summary {
		return summary{Pattern: pattern, Fields: fields, Count: 1, First: starts[line], Last: starts[line]}
	}
	return []summary{
		{Pattern: "slow", Count: 2, First: starts[0], Last: starts[8], Took: evidence.Durations{Min: 250 * time.Millisecond, Max: 1500 * time.Millisecond, Total: 1750 * time.Millisecond}},
		once("quota", 2, map[string]string{"quota": "IN_USE_ADDRESSES", "limit": "8.0", "region": "europe-west4"}),
		once("dial", 3, map[string]string{"address": "10.1.2.3:6443"}),
		once("denied", 4, map[string]string{"program": "etcd"}),
		once("skew", 6, map[string]string{"least": "1.28.0"}),
		once("account", 7, map[string]string{"account": "nodes@p-1.iam.gserviceaccount.com"}),
	}
}

func summarise(log evidence.Log) []summary {
	var all []summary
	for _, s := range log.Sightings {
		all = append(all, summary{s.Pattern, s.Fields, s.Count, s.First.Number, s.Last.Number, s.Took})
	}
	return all
}

func read(t testing.TB, text string) evidence.Log {
	t.Helper()
	reader, err := logs.NewReader(patterns)
	if err != nil {
		t.Fatal(err)
	}
	log, err := reader.Read(t.Context(), "test.log", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return log
}

// checkForm writes each clean line in another form, as one line or several, and expects the same sightings.
func checkForm(t *testing.T, form func(string) string) {
	t.Helper()
	var text string
	var starts []int
	for _, line := range cleanLines {
		starts = append(starts, strings.Count(text, "\n")+1)
		text += form(line) + "\n"
	}
	if diff := cmp.Diff(cleanSummaries(starts), summarise(read(t, text))); diff != "" {
		t.Errorf("-want +got:\n%s\n%s", diff, text)
	}
}

func toJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func docker(text string) string {
	return `{"log":` + toJSON(text) + `,"stream":"stderr","time":"2022-01-02T03:04:05.678Z"}`
}

func cri(tag, text string) string { return "2022-01-02T03:04:05.678Z stderr " + tag + " " + text }

func journal(message string) string {
	return `{"_PID":"7","MESSAGE":` + message + `,"_HOSTNAME":"cp1","SYSLOG_IDENTIFIER":"k3s","__REALTIME_TIMESTAMP":"1641092645678000"}`
}

func replacing(expression, with string) func(string) string {
	return func(s string) string { return regexp.MustCompile(expression).ReplaceAllString(s, with) }
}

var forms = map[string]func(string) string{
	"clean":         func(s string) string { return s },
	"CRLF":          func(s string) string { return s + "\r" },
	"double spaced": func(s string) string { return s + "\n" },
	"journald":      func(s string) string { return "Jan 02 03:04:05 cp1 k3s[7]: " + s },
	"journald JSON": func(s string) string { return journal(toJSON(s)) },
	"journald bytes": func(s string) string {
		return journal(strings.ReplaceAll(fmt.Sprintf("%d", []byte("\x1b[31m"+s+"\x1b[0m")), " ", ","))
	},
	"Docker": func(s string) string { return docker(s + "\n") },
	"Docker, partial": func(s string) string {
		return docker(s[:31]) + "\n" + docker(s[31:len(s)-19]) + "\n" + docker(s[len(s)-19:]+"\n")
	},
	"CRI": func(s string) string { return cri("F", s) },
	"CRI, partial": func(s string) string {
		return cri("P", s[:len(s)-27]) + "\n2022-01-02T03:04:05.7Z stdout F ready\n" + cri("F", s[len(s)-27:])
	},
	"kubectl events": func(s string) string { return "  Warning  Failed  3m (x4 over 9m)  kubelet  " + s },
	"JSON in JSON": func(s string) string {
		return toJSON(map[string]string{"body": toJSON(map[string]string{"message": s})})
	},
	"Ansible": func(s string) string {
		return `fatal: [cp1]: FAILED! => {"stderr": ` + toJSON(s) + `, "stderr_lines": [` + toJSON(s) + `]}`
	},
	"Terraform":        func(s string) string { return "\x1b[31m│\x1b[0m \x1b[0m" + s },
	"Markdown quote":   func(s string) string { return "> > " + s },
	"Markdown code":    func(s string) string { return "`" + s + "`" },
	"Markdown escapes": replacing(`[_*\[\]<>().#-]`, `\$0`),
	"Markdown bold":    replacing(`too|Limit|denied`, `**$0**`),
	"autolinks":        replacing(`nodes@\S+`, `[$0](mailto:$0)`),
	"HTML":             html.EscapeString,
	"HTML twice":       func(s string) string { return html.EscapeString(html.EscapeString(s)) },
	"curly quotes":     func(s string) string { return replacing(`'`, "’")(replacing(`"([^"]*)"`, "“$1”")(s)) },
	"no-break spaces":  replacing(` `, "\u00a0"),
	"colours":          replacing(`too|route|denied|Limit`, "\x1b[01;31m\x1b[K$0\x1b[m\x1b[K"),
	"colours, no ESC":  replacing(`too|route|denied|Limit`, "[31m$0[0m"),
	"colours, pasted":  replacing(`too|route|denied|Limit`, "\ufffd[1;31m$0^[[0m"),
	"colours in JSON":  func(s string) string { return toJSON(replacing(`too|route`, "\x1b[31m$0\x1b[0m")(s)) },
	"Windows-1252": func(s string) string {
		encoded, _ := charmap.Windows1252.NewEncoder().String(strings.NewReplacer("'", "’", " long", "\u00a0long").Replace(s))
		return encoded
	},
}

func TestForms(t *testing.T) {
	for name, form := range forms {
		t.Run(name, func(t *testing.T) { checkForm(t, form) })
	}
}

func TestWholeFileForms(t *testing.T) {
	text := strings.Join(cleanLines, "\n")
	utf16 := func(order unicode.Endianness) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		return encoded
	}
	inOrder, inOneLine := []int{1, 2, 3, 4, 5, 6, 7, 8, 9}, []int{1, 1, 1, 1, 1, 1, 1, 1, 1}
	for name, c := range map[string]struct {
		text   string
		starts []int
	}{
		"UTF-8 mark":       {"\ufeff" + text, inOrder},
		"UTF-16LE":         {utf16(unicode.LittleEndian), inOrder},
		"UTF-16BE":         {utf16(unicode.BigEndian), inOrder},
		"CR":               {strings.ReplaceAll(text, "\n", "\r"), inOrder},
		"zeros of a crash": {strings.Replace(text, "\n", "\n"+strings.Repeat("\x00", 3000), 1), inOrder},
		"one JSON string":  {toJSON(map[string]string{"output": text}), inOneLine},
		"the same, twice":  {toJSON(toJSON(map[string]string{"output": text})), inOneLine},
		"one journal item": {journal(toJSON(text)), inOneLine},
		"Ansible":          {`fatal: [cp1]: FAILED! => {"rc": 1, "stdout": ` + toJSON(text) + `, "stdout_lines": ` + toJSON(cleanLines) + `}`, inOneLine},
		"Ansible's lines":  {`fatal: [cp1]: FAILED! => {"rc": 1, "stdout_lines": ` + toJSON(cleanLines) + `}`, inOneLine},
		"Ansible, indented": {
			"fatal: [cp1]: FAILED! => {\n    \"stdout\": " + toJSON(text) + ",\n    \"stdout_lines\": [\n        " +
				strings.ReplaceAll(strings.Trim(toJSON(cleanLines), "[]"), `","`, "\",\n        \"") + "\n    ]\n}",
			[]int{2, 2, 2, 2, 2, 2, 2, 2, 2},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(cleanSummaries(c.starts), summarise(read(t, c.text))); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestTextAndTime(t *testing.T) {
	for _, c := range []struct{ input, text, time string }{
		{input: "Feb  3 04:05:06 cp1 etcd[1]: NOSPACE", text: "Feb 3 04:05:06 cp1 etcd[1]: NOSPACE", time: "0000-02-03T04:05:06Z"},
		{input: "2021-06-07T08:09:10+0200 cp1 etcd[1]: NOSPACE", time: "2021-06-07T06:09:10Z"},
		{input: "Mon 2021-06-07 08:09:10 UTC cp1 etcd[1]: NOSPACE", time: "2021-06-07T08:09:10Z"},
		{input: "E0229 08:09:10.5 1 a.go:1] x509", time: "0000-02-29T08:09:10.5Z"},
		{input: "[pod/a/b] E0607 08:09:10.500000 1 a.go:1] x509", time: "0000-06-07T08:09:10.5Z"},
		{input: "2021/06/07 08:09:10 [ERROR] x509", time: "2021-06-07T08:09:10Z"},
		{input: "2021-06-07 08:09:10,250 - util.py[WARNING]: x509", time: "2021-06-07T08:09:10.25Z"},
		{input: `time="2021-06-07T08:09:10-05:00" msg=x509`, time: "2021-06-07T13:09:10Z"},
		{input: "FATA[2021-06-07T08:09:10.5Z] x509", time: "2021-06-07T08:09:10.5Z"},
		{input: `{"level":"warn","ts":1623053350.5,"msg":"x509"}`, time: "2021-06-07T08:09:10.5Z"},
		{input: "type=AVC msg=audit(1623053350.250:9): x509", time: "2021-06-07T08:09:10.25Z"},
		{input: "x509: not yet valid: current time 2021-06-07T08:09:10Z is before 2022-01-01T00:00:00Z"},
		{input: "9999-12-31T23:59:59-10:00 x509"},
		{input: "Still creating... [1m30s elapsed] [5m] x509 4***2 ?a=1&notes;"},
		{input: "x509#011a\x07\u202e\\u00e9\\ud83d\\ude00 <https://a.example> [b](http://b)", text: "x509 aé😀 https://a.example b"},
		{input: docker("x509: \"a\"\n"), text: `x509: "a"`, time: "2022-01-02T03:04:05.678Z"},
		{input: cri("F", "x509"), text: "x509", time: "2022-01-02T03:04:05.678Z"},
		{input: journal(`"x509"`), text: "Jan 02 03:04:05 cp1 k3s[7]: x509", time: "2022-01-02T03:04:05.678Z"},
		{input: `fatal: [cp1]: FAILED! => {"stderr": "a\n2021/06/07 08:09:10 x509"}`, text: "fatal: [cp1]: 2021/06/07 08:09:10 x509", time: "2021-06-07T08:09:10Z"},
		{input: `E0607 08:09:10.5 1 a.go:1] err="x509:\n\tunknown"`, text: `E0607 08:09:10.5 1 a.go:1] err="x509: unknown"`, time: "0000-06-07T08:09:10.5Z"},
	} {
		if c.text == "" {
			c.text = c.input
		}
		var want time.Time
		if c.time != "" {
			want, _ = time.Parse(time.RFC3339, c.time)
		}
		if log := read(t, c.input); len(log.Sightings) != 1 || log.Sightings[0].First != (evidence.Line{Number: 1, Text: c.text, Time: want}) {
			t.Errorf("%q gives %+v, want %q at %s", c.input, log.Sightings, c.text, c.time)
		}
	}
}
