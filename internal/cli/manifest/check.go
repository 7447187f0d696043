package manifest

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// maxFaults bounds what is said about one object.
const maxFaults = 10

// envelope is what every object has, whatever its schema says.
var envelope = SchemaOf(reflect.TypeFor[metav1.PartialObjectMetadata]()).Properties

var typeHints = map[string]string{
	"object":  `a map; write "key: value" below it, and check the indentation`,
	"array":   "a list; start each item with -",
	"string":  "a string; put it in quotes",
	"boolean": "true or false, without quotes",
	"integer": "a whole number, without quotes",
	"number":  "a number, without quotes",
}

// Check reports the values that have the wrong type and, if strict, the fields that the schema lacks.
func (o Object) Check(s *Schema, strict bool) error {
	c := checker{Object: o, strict: strict}
	root := *s
	root.XEmbeddedResource = true
	c.value("", o.Object, &root)
	return errors.Join(c.faults...)
}

type checker struct {
	Object
	strict bool
	faults []error
}

func (c *checker) fault(path, problem string) {
	c.faults = append(c.faults, fmt.Errorf("%s: %.300s %s", c.At(path), path, problem))
}

func (c *checker) value(path string, value any, s *Schema) {
	if value == nil || s == nil || len(c.faults) >= maxFaults {
		return
	}
	if is := typeOf(value); s.Type != "" && s.Type != is && (s.Type != "number" || is != "integer") {
		c.fault(path, "must be "+typeHints[s.Type])
		return
	}
	switch value := value.(type) {
	case map[string]any:
		c.fields(path, value, s)
	case []any:
		for i, item := range value {
			c.value(fmt.Sprintf("%s[%d]", path, i), item, s.Items)
		}
	case string:
		if s.ValueValidation != nil && s.ValueValidation.Format == "byte" {
			if _, err := base64.StdEncoding.DecodeString(value); err != nil {
				c.fault(path, "is not base64; encode it, or in a Secret move it to stringData")
			}
		}
	}
}

func (c *checker) fields(path string, fields map[string]any, s *Schema) {
	known := s.Properties
	if s.XEmbeddedResource {
		known = map[string]Schema{}
		maps.Copy(known, s.Properties)
		maps.Copy(known, envelope)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		at := strings.TrimPrefix(path+"."+name, ".")
		switch field, ok := known[name]; {
		case ok:
			c.value(at, fields[name], &field)
		case s.AdditionalProperties != nil:
			c.value(at, fields[name], s.AdditionalProperties.Structural)
		case c.strict && !s.XPreserveUnknownFields && len(c.faults) < maxFaults:
			c.fault(at, "is not a field of "+c.GetKind()+"; "+hintFor(name, known))
		}
	}
}

func hintFor(name string, known map[string]Schema) string {
	names := slices.Sorted(maps.Keys(known))
	if near := Nearest(name, names); near != "" {
		return fmt.Sprintf("did you mean %s?", near)
	}
	for _, parent := range names {
		below := known[parent]
		if below.Items != nil {
			below = *below.Items
		}
		if _, ok := below.Properties[name]; ok && parent != "status" {
			return fmt.Sprintf("did you mean to indent it under %s?", parent)
		}
	}
	return "remove it, or check its indentation"
}

func typeOf(value any) string {
	switch value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	case int64:
		return "integer"
	}
	return "number"
}

// Nearest returns the first of the names that word is most likely a misspelling of, if there is one.
func Nearest(word string, names []string) (nearest string) {
	limit := min(len(word)/3+1, 4)
	for _, name := range names {
		if len(word) > len(name)+limit {
			continue
		}
		if d := distance(strings.ToLower(word), strings.ToLower(name)); d < limit {
			nearest, limit = name, d
		}
	}
	return nearest
}

// distance counts the letters that must be added, dropped, changed or swapped with a neighbour.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-2][j-2], d[i-1][j], d[i][j-1])
			default:
				d[i][j] = 1 + min(d[i-1][j-1], d[i-1][j], d[i][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
