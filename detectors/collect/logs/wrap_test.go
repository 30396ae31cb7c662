package logs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// wrapper breaks a line: cut returns the length of the next piece, and how much to drop after it.
type wrapper func(rest string, width int) (keep, drop int)

func (cut wrapper) wrap(line string, width int) string {
	var pieces []string
	for len(line) > width {
		keep, drop := cut(line, width)
		pieces, line = append(pieces, line[:keep]), line[keep+drop:]
	}
	return strings.TrimSuffix(strings.Join(append(pieces, line), "\n"), "\n")
}

var (
	atColumn wrapper = func(_ string, width int) (int, int) { return width, 0 }
	// asTerminal drops the spaces at the end of a row.
	asTerminal wrapper = func(rest string, width int) (int, int) {
		keep := len(strings.TrimRight(rest[:width], " "))
		return keep, width - keep
	}
	// asFold keeps the space at which it breaks, as fold -s does.
	asFold wrapper = func(rest string, width int) (int, int) {
		if space := strings.LastIndexByte(rest[:width], ' '); space > 0 {
			return space + 1, 0
		}
		return width, 0
	}
	// atWords leaves a long word whole.
	atWords wrapper = func(rest string, width int) (int, int) {
		space := strings.LastIndexByte(rest[:width+1], ' ')
		if space < 0 {
			space = strings.IndexByte(rest+" ", ' ')
		}
		keep := len(strings.TrimRight(rest[:space], " "))
		return keep, len(rest[keep:]) - len(strings.TrimLeft(rest[keep:], " "))
	}
)

func TestEveryWidth(t *testing.T) {
	for name, w := range map[string]wrapper{"column": atColumn, "terminal": asTerminal, "fold": asFold, "words": atWords} {
		for width := 30; width <= 170; width++ {
			t.Run(fmt.Sprint(name, width), func(t *testing.T) {
				checkForm(t, func(s string) string { return w.wrap(s, width) })
			})
		}
	}
}

func TestWrappedForms(t *testing.T) {
	eachLine := func(text string, form func(string) string) string {
		lines := strings.Split(text, "\n")
		for i := range lines {
			lines[i] = form(lines[i])
		}
		return strings.Join(lines, "\n")
	}
	for name, w := range map[string]wrapper{"column": atColumn, "words": atWords} {
		for _, form := range []string{"journald", "journald JSON", "Docker", "CRI", "Markdown quote", "HTML", "colours", "JSON in JSON", "Ansible"} {
			t.Run(form+" wrapped at "+name, func(t *testing.T) {
				checkForm(t, func(s string) string { return w.wrap(forms[form](s), 80) })
			})
		}
		for _, form := range []string{"CRLF", "Terraform", "Markdown quote", "Docker", "CRI", "journald JSON"} {
			t.Run("wrapped at "+name+" in "+form, func(t *testing.T) {
				checkForm(t, func(s string) string { return eachLine(w.wrap(s, 76), forms[form]) })
			})
		}
	}
}

func TestJoining(t *testing.T) {
	quota := []string{"quota map[limit:8.0 quota:CPUS region:us-east1] ×1 at 1"}
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"one break in a phrase": {"Quota 'CPUS' exc\needed. Limit: 8.0 in region us-east1.", quota},
		"one break in a field":  {"Instance creation failed: Quota 'CPUS' exceeded. Limit: 8.0 in region us-ea\nst1.", quota},
		"one break at a space":  {"Instance creation failed: Quota 'CPUS' exceeded. Limit: 8.0 in region\nus-east1.", quota},
		"folded YAML": {
			"    message: 'the machine could not be created, since the operation failed with: Quota\n      'CPUS' exceeded. Limit: 8.0 in\n      region us-east1.'\n    reason: permissive=1",
			quota,
		},
		"folded YAML in double quotes": {
			"  - message: \"the machine could not be created, since the operation failed: Quota 'CP\\\n      US' exceeded. Limit: 8.0 in\\\n      \\ region us-east1.\"",
			quota,
		},
		"YAML block":                {"message: >-\n  Quota 'CPUS' exceeded. Limit:\n  8.0 in region us-east1.\nreason: Failed", quota},
		"box beside a longer line":  {"│ The instance could not be created: Quota 'CPUS' exceeded. Limit: 8.0 in\n│ region us-east1.\n╵\n" + cleanLines[1] + cleanLines[1], quota},
		"box with a right edge":     {"│ Instance creation failed: Quota 'CPUS' exceeded. Limit: 8.0 in reg │\n│ ion us-east1.                                                       │", quota},
		"rows padded by a terminal": {"Quota 'CPUS' exceeded. Limit: 8.0 in region us-east1.     \navc: denied comm=\"a\"                                      \npermissive=1                                              ", append(quota, "denied map[program:a] ×1 at 2")},
		"a quote mark left inside":  {">Quota 'CPUS' exceeded. >Limit: 8.0 in region us-east1.", quota},
		"lost line breaks": {
			"2021-06-07 08:09:10.111213 W | etcdserver: took too long (1s) to\nexecute2021-06-07 08:09:11.111213 W | etcdserver: took too long\n(2s) to execute2021-06-07 08:09:12.111213 W | etcdserver: NOSPACE",
			[]string{"slow map[] ×2 at 1", "code map[] ×1 at 3"},
		},
		"records of one length": {"avc: denied { read } comm=\"aa\" permissive=0\navc: denied { read } comm=\"bb\" permissive=1\navc: denied { read } comm=\"cc\" permissive=0", []string{"denied map[program:aa] ×1 at 1", "denied map[program:cc] ×1 at 3"}},
		"the next sentence":     {"the audit log holds avc: denied { read } for comm=\"aa\"\nSet permissive=1 to go on", []string{"denied map[program:aa] ×1 at 1"}},
		"the next tag":          {"[ERROR Audit]: avc: denied { read } for comm=\"aa\"\n[WARNING Mode]: permissive=1", []string{"denied map[program:aa] ×1 at 1"}},
		"the next table row":    {"node-a   avc: denied { read } for comm=\"aa\"\nother    permissive=1", []string{"denied map[program:aa] ×1 at 1"}},
		"the next paragraph":    {"avc: denied { read } for the program comm=\"aa\"\n\npermissive=1", []string{"denied map[program:aa] ×1 at 1"}},
		"the next CRI entry":    {cri("F", "avc: denied { read } for the program comm=\"aa\"") + "\n" + cri("F", "permissive=1"), []string{"denied map[program:aa] ×1 at 1"}},
		"no-break spaces":       {"[preflight] Running pre-flight checks\nerror\u00a0from\u00a0avc:\u00a0denied\u00a0{\u00a0read\u00a0}\u00a0comm=\"aa\"", []string{"denied map[program:aa] ×1 at 2"}},
		"after a short line":    {cleanLines[1] + "\navc: denied comm=\"aa\"\nnow permissive=1", []string{"denied map[program:aa] ×1 at 2"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, s := range read(t, c.text).Sightings {
				got = append(got, fmt.Sprintf("%s %v ×%d at %d", s.Pattern, s.Fields, s.Count, s.First.Number))
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}
