package kinds

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type (
	props      = apiextensionsv1.JSONSchemaProps
	crdVersion = apiextensionsv1.CustomResourceDefinitionVersion
)

const (
	typeArray   = "array"
	typeInteger = "integer"
	typeObject  = "object"
	typeString  = "string"

	listAtomic = "atomic"
	listMap    = "map"
	listSet    = "set"
	mapAtomic  = "atomic"

	fieldStatus = "status"
)

func anyValue() props { return props{XPreserveUnknownFields: new(true)} }

func anyObject() props { return props{Type: typeObject, XPreserveUnknownFields: new(true)} }

// is reports whether an optional keyword has the given value.
func is[T comparable](keyword *T, value T) bool { return keyword != nil && *keyword == value }

// items returns the schema of a list's items, or nil.
func items(s *props) *props {
	if s.Items == nil {
		return nil
	}
	return s.Items.Schema
}

// values returns the schema of a map's values, or nil.
func values(s *props) *props {
	if s.AdditionalProperties == nil {
		return nil
	}
	return s.AdditionalProperties.Schema
}

// walk lets visit edit s, and then every schema that is still below it.
func walk(s *props, visit func(*props)) {
	if s == nil {
		return
	}
	visit(s)
	for name, field := range s.Properties {
		walk(&field, visit)
		s.Properties[name] = field
	}
	walk(items(s), visit)
	walk(values(s), visit)
}

func setField(s *props, name string, field props) {
	if s.Properties == nil {
		s.Properties = map[string]props{}
	}
	s.Properties[name] = field
}

func makeOptional(s *props, name string) {
	s.Required = slices.DeleteFunc(s.Required, func(required string) bool { return required == name })
}

func versionOf(crd *apiextensionsv1.CustomResourceDefinition, name string) *crdVersion {
	i := slices.IndexFunc(crd.Spec.Versions, func(v crdVersion) bool { return v.Name == name })
	if i < 0 {
		return nil
	}
	return &crd.Spec.Versions[i]
}

func rootOf(v *crdVersion) *props {
	if v.Schema == nil {
		return nil
	}
	return v.Schema.OpenAPIV3Schema
}
