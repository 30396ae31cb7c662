package scenarios

import (
	"reflect"
	"sync"

	"github.com/invopop/jsonschema"

	"github.com/falterlab/falter/detectors"
	"github.com/falterlab/falter/harness/cloud"
	"github.com/falterlab/falter/harness/faults"
	"github.com/falterlab/falter/harness/provision"
)

// Schema returns the JSON Schema of a scenario file. Callers must not change it.
func Schema() *jsonschema.Schema { return schema() }

var schema = sync.OnceValue(func() *jsonschema.Schema {
	root := reflectSchema(Scenario{})
	root.Version, root.Title = jsonschema.Version, "falter scenario"
	return root
})

func reflectSchema(value any) *jsonschema.Schema {
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, RequiredFromJSONSchemaTags: true, Mapper: ownSchema}
	reflected := reflector.Reflect(value)
	reflected.Version = ""
	return reflected
}

// ownSchema describes the types whose values are known only when the program runs.
func ownSchema(t reflect.Type) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[Fault]():
		return faultSchema()
	case reflect.TypeFor[faults.Duration]():
		return &jsonschema.Schema{Type: "string", Format: "go-duration"}
	case reflect.TypeFor[detectors.Cause]():
		return oneOf("cause", detectors.All(), func(d *detectors.Detector) string { return string(d.Cause) })
	case reflect.TypeFor[detectors.SymptomID]():
		return oneOf("symptom", detectors.Symptoms(), func(s *detectors.Symptom) string { return string(s.ID) })
	case reflect.TypeFor[cloud.Condition]():
		return oneOf("condition", cloud.Conditions(), func(c cloud.Condition) string { return string(c) })
	case reflect.TypeFor[provision.Wait]():
		return oneOf("wait", provision.Waits(), func(w provision.Wait) string { return string(w) })
	}
	return nil
}

func oneOf[T any](title string, choices []T, word func(T) string) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "string", Title: title}
	for _, choice := range choices {
		s.Enum = append(s.Enum, word(choice))
	}
	return s
}

func faultSchema() *jsonschema.Schema {
	keys := uint64(2)
	s := &jsonschema.Schema{
		Type: "object", Description: "a fault has `when` and exactly one kind, such as blockPort or script",
		Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema,
		Required: []string{"when"}, MinProperties: &keys, MaxProperties: &keys,
	}
	s.Properties.Set("when", oneOf("moment", []Moment{BeforeBoot, BeforeInit, BeforeJoin, Running, Provisioned}, func(m Moment) string { return string(m) }))
	for _, kind := range faults.Kinds() {
		settings := reflectSchema(kind.New())
		settings.Description = kind.Summary
		s.Properties.Set(kind.Key, settings)
	}
	return s
}
