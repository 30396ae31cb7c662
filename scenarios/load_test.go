package scenarios_test

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/falterlab/falter/report"
	"github.com/falterlab/falter/scenarios"
	"golang.org/x/text/encoding/unicode"
)

const good = "name: mine\nfaults:\n  - when: before-join\n    blockPort: {node: cp1, port: 6443}\nexpect:\n  findings:\n    - {cause: port-blocked, node: cp1}\n"

func read(text string) (*scenarios.Scenario, error) {
	return scenarios.Read(strings.NewReader(text), "mine.yaml", nil)
}

func TestABadFileGetsItsLineAndTheNearestSpelling(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"faults:", "fautls:", `^mine.yaml:2: .*"faults"`},
		{"before-join", "before-jion", `^mine.yaml:3: .*"before-join"`},
		{"blockPort", "blockport", `^mine.yaml:4: .*"blockPort"`},
		{"{node: cp1, port", "{node: cp2, port", `^mine.yaml:4: .*"cp1"`},
		{"6443", "70000", `^mine.yaml:4: .*65535`},
		{"cause: port-blocked", "cause: port-blocke", `^mine.yaml:7: .*"port-blocked"`},
		{"name: mine\n", "", `^mine.yaml:\d+: .*name`},
		{"    blockPort", "\tblockPort", `^mine.yaml:[34]: `},
		{"name: mine", "```yaml\nname: mine", `^mine.yaml:1: .*Markdown`},
		{"name: mine", "name:\u00a0mine", `^mine.yaml:1: .*no-break space`},
		{good, "", `empty`},
	} {
		_, err := read(strings.Replace(good, c.from, c.to, 1))
		if err == nil || !regexp.MustCompile(c.want).MatchString(err.Error()) {
			t.Errorf("with %q: got %v, want %s", c.to, err, c.want)
		}
	}
}

func TestAFileReadsAlikeHoweverItWasSaved(t *testing.T) {
	want, err := read(good)
	if err != nil {
		t.Fatal(err)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(good)
	for name, text := range map[string]string{"CRLF": strings.ReplaceAll(good, "\n", "\r\n"), "BOM": "\ufeff" + good, "UTF-16": wide, "markers": "---\n" + good + "...\n"} {
		if got, err := read(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(good)
	f.Add("name: &a x\nsummary: *a\n")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := scenarios.Read(strings.NewReader(text), "mine.yaml", fstest.MapFS{}); err == nil && s.Name == "" {
			t.Error("a scenario with no name was accepted")
		}
	})
}

func TestShardsCoverTheCatalogueEvenly(t *testing.T) {
	all := catalogue(t)
	for count := 1; count <= 7; count++ {
		var names []string
		for index := 1; index <= count; index++ {
			share := scenarios.Share(all, report.Shard{Index: index, Count: count})
			if extra := len(share) - len(all)/count; extra != 0 && extra != 1 {
				t.Errorf("shard %d/%d has %d of %d", index, count, len(share), len(all))
			}
			for _, s := range share {
				names = append(names, s.Name)
			}
		}
		if slices.Sort(names); !slices.Equal(names, scenarios.Names()) {
			t.Errorf("%d shards hold %v", count, names)
		}
	}
}
