package report

import (
	"os"
	"strings"
	"testing"
)

func TestGeneratedDocsAreCurrent(t *testing.T) {
	var want strings.Builder
	if err := WriteTopics(&want, Markdown); err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../docs/causes.md")
	if err != nil || string(got) != want.String() {
		t.Errorf("docs/causes.md is stale: run `go generate ./report` (read error: %v)", err)
	}
}
