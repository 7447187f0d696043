package manifest

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// Schema says which fields an object can have.
type Schema = structural.Structural

// SchemaOf returns the fields of a Go type as JSON has them.
func SchemaOf(t reflect.Type) *Schema { return schemaOf(t, nil) }

func schemaOf(t reflect.Type, within []reflect.Type) *Schema {
	s := &Schema{}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return schemaOf(t.Elem(), within)
	case kind == reflect.Interface, slices.Contains(within, t), reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		s.XPreserveUnknownFields = true
	case kind == reflect.Struct:
		s.Type, s.Properties = "object", map[string]Schema{}
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if field.Anonymous && name == "" {
				maps.Copy(s.Properties, schemaOf(field.Type, append(within, t)).Properties)
			} else if field.IsExported() && name != "-" {
				s.Properties[cmp.Or(name, field.Name)] = *schemaOf(field.Type, append(within, t))
			}
		}
	case kind == reflect.Map:
		s.Type, s.AdditionalProperties = "object", &structural.StructuralOrBool{Bool: true, Structural: schemaOf(t.Elem(), within)}
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		s.Type, s.ValueValidation = "string", &structural.ValueValidation{Format: "byte"}
	case kind == reflect.Slice:
		s.Type, s.Items = "array", schemaOf(t.Elem(), within)
	case kind == reflect.String:
		s.Type = "string"
	case kind == reflect.Bool:
		s.Type = "boolean"
	case kind == reflect.Float32, kind == reflect.Float64:
		s.Type = "number"
	default:
		s.Type = "integer"
	}
	return s
}
