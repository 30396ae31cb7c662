// Package rewrite changes every string in a tree of plain data, whatever its types,
// so that a field added later cannot slip past redaction or escaping.
package rewrite

import "reflect"

// Func gives the replacement for text. Name is the struct field or map key that holds it.
type Func func(name, text string) string

// Strings returns a deep copy of value in which each exported string, byte slice and map key
// has passed through change. The value must hold no cycle.
func Strings[T any](value T, change Func) T {
	change.inPlace("", reflect.ValueOf(&value).Elem())
	return value
}

// inPlace rewrites the settable v, first replacing whatever v shares with the original.
func (f Func) inPlace(name string, v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(f(name, v.String()))
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() || field.Anonymous && field.Type.Kind() == reflect.Struct {
				f.inPlace(field.Name, v.Field(i))
			}
		}
	case reflect.Pointer:
		if !v.IsNil() {
			v.Set(f.copyOf(name, v.Elem()).Addr())
		}
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(f.copyOf(name, v.Elem()))
		}
	case reflect.Array:
		f.elements(name, v)
	case reflect.Slice:
		f.slice(name, v)
	case reflect.Map:
		f.entries(name, v)
	}
}

func (f Func) copyOf(name string, v reflect.Value) reflect.Value {
	clone := reflect.New(v.Type()).Elem()
	clone.Set(v)
	f.inPlace(name, clone)
	return clone
}

func (f Func) elements(name string, v reflect.Value) {
	for i := range v.Len() {
		f.inPlace(name, v.Index(i))
	}
}

func (f Func) slice(name string, v reflect.Value) {
	switch {
	case v.Len() == 0:
	case v.Type().Elem().Kind() == reflect.Uint8:
		v.SetBytes([]byte(f(name, string(v.Bytes()))))
	default:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		f.elements(name, v)
	}
}

func (f Func) entries(name string, v reflect.Value) {
	if v.IsNil() {
		return
	}
	clone := reflect.MakeMapWithSize(v.Type(), v.Len())
	for key, value := range v.Seq2() {
		if key.Kind() == reflect.String {
			name = key.String()
		}
		clone.SetMapIndex(f.copyOf("", key), f.copyOf(name, value))
	}
	v.Set(clone)
}
