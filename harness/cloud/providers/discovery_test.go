package providers_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/falterlab/falter/harness/cloud"
)

// The parts of a Google discovery document that say what a reply may hold.
type (
	discovery struct {
		resource
		BasePath string
		Schemas  map[string]*schema
	}
	resource struct {
		Resources map[string]resource
		Methods   map[string]struct {
			HTTPMethod, Path, FlatPath string
			Response                   *schema
		}
	}
	schema struct {
		Ref                         string `json:"$ref"`
		Type                        string
		Enum                        []string
		Properties                  map[string]*schema
		AdditionalProperties, Items *schema
	}
)

// replyTo finds the schema of a call's reply.
func (d *discovery) replyTo(r resource, call *http.Request) *schema {
	for _, method := range r.Methods {
		shape := regexp.MustCompile(`\{[^}]*\}`).ReplaceAllString("/"+strings.TrimPrefix(d.BasePath, "/")+cmp.Or(method.FlatPath, method.Path), "*")
		if matches, _ := path.Match(shape, call.URL.Path); matches && method.HTTPMethod == call.Method {
			return method.Response
		}
	}
	for _, child := range r.Resources {
		if found := d.replyTo(child, call); found != nil {
			return found
		}
	}
	return nil
}

func (d *discovery) check(t *testing.T, at string, s *schema, value any) {
	if s == nil {
		t.Errorf("%s is not in the discovery document", at)
		return
	}
	if s.Ref != "" {
		s = d.Schemas[s.Ref]
	}
	fits := s.Type == "any"
	switch value := value.(type) {
	case nil:
		fits = true
	case map[string]any:
		for key, field := range value {
			d.check(t, at+"."+key, cmp.Or(s.Properties[key], s.AdditionalProperties), field)
		}
		fits = fits || s.Type == "object"
	case []any:
		for _, item := range value {
			d.check(t, at+"[]", s.Items, item)
		}
		fits = fits || s.Type == "array"
	case string:
		fits = fits || s.Type == "string" && (s.Enum == nil || slices.Contains(s.Enum, value))
	case float64:
		fits = fits || s.Type == "number" || s.Type == "integer"
	case bool:
		fits = fits || s.Type == "boolean"
	}
	if !fits {
		t.Errorf("%s is %v, and should be a %s %v", at, value, s.Type, s.Enum)
	}
}

func TestTheGCPEmulatorRepliesAsTheDiscoveryDocumentsSay(t *testing.T) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "google.golang.org/api").Output()
	if err != nil {
		t.Fatal(err)
	}
	var documents []*discovery
	for _, api := range []string{"compute", "container", "iam"} {
		text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), api, "v1", api+"-api.json"))
		document := &discovery{}
		if err := errors.Join(err, json.Unmarshal(text, document)); err != nil {
			t.Fatal(err)
		}
		documents = append(documents, document)
	}
	var checked atomic.Int32
	watch := func(call *http.Request, body []byte) {
		var reply any
		if err := json.Unmarshal(body, &reply); err != nil {
			t.Error(err)
		}
		for _, d := range documents {
			if s := d.replyTo(d.resource, call); s != nil {
				d.check(t, call.URL.Path, s, reply)
				checked.Add(1)
				return
			}
		}
		t.Errorf("no API has %s %s", call.Method, call.URL.Path)
	}
	for _, condition := range []cloud.Condition{cloud.QuotaLow, cloud.Stockout, cloud.AddressesTaken, cloud.IdentityDisabled, cloud.EgressDenied} {
		emulate(t, "gcp", cloud.Manners{PageSize: 2}, 3, watch, cloud.Fault{Condition: condition, Room: 2})
	}
	if checked.Load() < 50 {
		t.Errorf("only %d replies were checked", checked.Load())
	}
}
