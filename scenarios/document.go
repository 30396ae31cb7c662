package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/goccy/go-yaml/ast"
	"github.com/invopop/jsonschema"

	"github.com/falterlab/falter/internal/spelling"
)

// maxValues bounds a file whose aliases multiply.
const maxValues = 20_000

var validName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)

// document checks one file's syntax tree against the schema, and turns it into JSON's values.
type document struct {
	file    string
	anchors map[string]ast.Node
	// lines has the line of each value, by a path such as .faults[0].when.
	lines map[string]int
	// nodeNames are the values that must name a node of the cluster.
	nodeNames []mention
}

type mention struct{ path, word string }

// errorAt says in which line a value is wrong.
func (d *document) errorAt(path string, err error) error {
	return fmt.Errorf("%s:%d: %w", d.file, max(d.lines[path], 1), err)
}

// Visit collects the anchors.
func (d *document) Visit(node ast.Node) ast.Visitor {
	if anchor, ok := node.(*ast.AnchorNode); ok {
		d.anchors[anchor.Name.GetToken().Value] = anchor.Value
	}
	return d
}

// resolve gives the value behind an anchor, an alias or a tag; nil for an alias that has none.
func (d *document) resolve(node ast.Node) ast.Node {
	if alias, ok := node.(*ast.AliasNode); ok {
		node = d.anchors[alias.Value.GetToken().Value]
	}
	if anchor, ok := node.(*ast.AnchorNode); ok {
		node = anchor.Value
	}
	if tag, ok := node.(*ast.TagNode); ok {
		node = tag.Value
	}
	return node
}

// value checks a node. Its name is the key under which it stands.
func (d *document) value(node ast.Node, s *jsonschema.Schema, path, name string) (any, error) {
	if _, known := d.lines[path]; !known {
		d.lines[path] = node.GetToken().Position.Line
	}
	if len(d.lines) > maxValues {
		return nil, d.errorAt(path, fmt.Errorf("the file has more than %d values", maxValues))
	}
	switch node := d.resolve(node).(type) {
	case nil:
		return nil, d.errorAt(path, fmt.Errorf("%s is an alias with no anchor", name))
	case *ast.MappingNode:
		if s.Type == "object" {
			return d.object(node, s, path, name)
		}
	case *ast.SequenceNode:
		if s.Type == "array" {
			return d.array(node, s, path, name)
		}
	case ast.ScalarNode:
		if s.Type != "object" && s.Type != "array" {
			value, err := d.scalar(textOf(node), s, path, name)
			if err != nil {
				return nil, d.errorAt(path, err)
			}
			return value, nil
		}
	}
	wanted := map[string]string{"object": "keys with values", "array": "a list"}[s.Type]
	return nil, d.errorAt(path, fmt.Errorf("%s must be %s", name, cmp.Or(wanted, "a single value; quote one that starts with [ or {, or holds a colon")))
}

// textOf gives a scalar as it was written, so that the command `true` and the mode 0600 stay text.
func textOf(node ast.Node) string {
	if literal, ok := node.(*ast.LiteralNode); ok {
		return literal.Value.Value
	}
	return node.GetToken().Value
}

func (d *document) object(node *ast.MappingNode, s *jsonschema.Schema, path, name string) (any, error) {
	values := map[string]any{}
	for _, entry := range node.Values {
		key := textOf(entry.Key)
		keyPath := path + "." + key
		d.lines[keyPath] = entry.Key.GetToken().Position.Line
		property, err := propertyOf(s, key)
		if err != nil {
			return nil, d.errorAt(keyPath, err)
		}
		if entry.Value.Type() == ast.NullType {
			continue
		}
		if values[key], err = d.value(entry.Value, property, keyPath, key); err != nil {
			return nil, err
		}
	}
	for _, key := range s.Required {
		if values[key] == nil || values[key] == "" {
			return nil, d.errorAt(path, fmt.Errorf("%s needs %q", name, key))
		}
	}
	if outside(len(values), s.MinProperties, s.MaxProperties) {
		return nil, d.errorAt(path, errors.New(s.Description))
	}
	return values, nil
}

func propertyOf(s *jsonschema.Schema, key string) (*jsonschema.Schema, error) {
	if s.Properties == nil {
		return s.AdditionalProperties, nil
	}
	var known []string
	for pair := s.Properties.Oldest(); pair != nil; pair = pair.Next() {
		if pair.Key == key {
			return pair.Value, nil
		}
		known = append(known, pair.Key)
	}
	return nil, spelling.Unknown("key", key, known)
}

func (d *document) array(node *ast.SequenceNode, s *jsonschema.Schema, path, name string) (any, error) {
	if outside(len(node.Values), s.MinItems, s.MaxItems) {
		return nil, d.errorAt(path, fmt.Errorf("%s cannot have %d entries", name, len(node.Values)))
	}
	values := make([]any, len(node.Values))
	for i, item := range node.Values {
		var err error
		if values[i], err = d.value(item, s.Items, fmt.Sprintf("%s[%d]", path, i), "an entry of "+name); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func outside(count int, least, most *uint64) bool {
	return least != nil && uint64(count) < *least || most != nil && uint64(count) > *most
}

func (d *document) scalar(text string, s *jsonschema.Schema, path, name string) (any, error) {
	switch s.Type {
	case "boolean":
		value, err := strconv.ParseBool(text)
		if err != nil {
			return nil, fmt.Errorf("%s must be true or false, not %.60q", name, text)
		}
		return value, nil
	case "integer":
		return integer(text, s, name)
	}
	if len(s.Enum) > 0 && !slices.Contains(s.Enum, any(text)) {
		var known []string
		for _, choice := range s.Enum {
			known = append(known, fmt.Sprint(choice))
		}
		return nil, spelling.Unknown(cmp.Or(s.Title, "value"), text, known)
	}
	switch s.Format {
	case "node":
		d.nodeNames = append(d.nodeNames, mention{path, text})
	case "name":
		if !validName.MatchString(text) {
			return nil, fmt.Errorf("name %.60q: use up to 63 lower-case letters, digits and dashes", text)
		}
	case "go-duration":
		if _, err := time.ParseDuration(text); err != nil {
			return nil, fmt.Errorf("%s must be a time with its unit, such as 150ms, not %.60q", name, text)
		}
	case "regex":
		if _, err := regexp.Compile(text); err != nil {
			return nil, fmt.Errorf("%s is a pattern: %w", name, err)
		}
	}
	return text, nil
}

func integer(text string, s *jsonschema.Schema, name string) (any, error) {
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return nil, fmt.Errorf("%s must be a whole number, not %.60q", name, text)
	}
	if least, err := s.Minimum.Int64(); err == nil && value < least {
		return nil, fmt.Errorf("%s must be at least %d", name, least)
	}
	if most, err := s.Maximum.Int64(); err == nil && value > most {
		return nil, fmt.Errorf("%s must be at most %d", name, most)
	}
	return value, nil
}
