package scenarios

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 256 << 10

// Load reads a scenario file. Its error gives the file, the line and the nearest right spelling.
func Load(path string) (*Scenario, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	scenario, err := Read(file, path, os.DirFS(filepath.Dir(path)))
	if err != nil {
		return nil, err
	}
	scenario.Path = path
	return scenario, nil
}

// Read is Load for text from anywhere. Errors call it name, and folder holds the files that it names.
func Read(in io.Reader, name string, folder fs.FS) (*Scenario, error) {
	root, err := parse(in, name)
	if err != nil {
		return nil, err
	}
	d := &document{file: name, anchors: map[string]ast.Node{}, lines: map[string]int{}}
	ast.Walk(d, root)
	values, err := d.value(root, Schema(), "", "a scenario")
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(values)
	if err != nil {
		return nil, err
	}
	scenario := &Scenario{Cluster: Cluster{ControlPlanes: 1, Workers: 1}, Folder: folder}
	if err := json.Unmarshal(data, scenario); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if scenario.Fidelity == "" {
		scenario.Fidelity = scenario.usualFidelity()
	}
	return scenario, d.checkRules(scenario)
}

func (s *Scenario) usualFidelity() Fidelity {
	if s.Replay != nil {
		return Replayed
	}
	if s.Cloud != nil {
		return Emulated
	}
	return Real
}

func parse(in io.Reader, name string) (ast.Node, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(encoding.Nop.NewDecoder())), maxFileSize+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case len(text) > maxFileSize:
		return nil, fmt.Errorf("%s: a scenario file has at most %d KiB", name, maxFileSize>>10)
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return nil, fmt.Errorf("%s: this is not UTF-8 text: save it as that", name)
	}
	file, err := parser.ParseBytes(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return nil, fmt.Errorf("%s:%d: %s", name, syntax.GetToken().Position.Line, explainSyntax(syntax, text))
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	documents := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil || d.Body.Type() == ast.DirectiveType })
	switch len(documents) {
	case 0:
		return nil, fmt.Errorf("%s: the file is empty", name)
	case 1:
		return documents[0].Body, nil
	}
	return nil, fmt.Errorf("%s:%d: a file holds one scenario", name, documents[1].Body.GetToken().Position.Line)
}

// explainSyntax names the cause where pasting has put something into the line that cannot be seen, or is not YAML.
func explainSyntax(err yaml.Error, text []byte) string {
	lines := strings.Split(string(text), "\n")
	switch line := lines[min(max(err.GetToken().Position.Line, 1), len(lines))-1]; {
	case strings.HasPrefix(line, "```"):
		return "this is Markdown's fence: remove it"
	case strings.Contains(line, "\u00a0"):
		return "the line has a no-break space, as text from a web page does: type a plain one"
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "the line is indented with a tab, and YAML takes only spaces"
	}
	return err.GetMessage()
}
