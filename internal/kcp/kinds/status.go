package kinds

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// conditionFields are the fields of the conditions that we write, and their types.
var conditionFields = map[string]string{
	"type":               typeString,
	"status":             typeString,
	"reason":             typeString,
	"message":            typeString,
	"lastTransitionTime": typeString,
	"observedGeneration": typeInteger,
}

// acceptOurStatus keeps the shape of a status and drops its rules. They describe what one
// cluster's controller writes, while the hub's status is empty, promoted or a sum.
func acceptOurStatus(root *props) {
	status, declared := root.Properties[fieldStatus]
	if !declared || status.Type != typeObject || status.AdditionalProperties != nil {
		status = anyObject()
	}
	conditions := status.Properties["conditions"]
	byType := conditions.Type == "" || slices.Equal(conditions.XListMapKeys, []string{"type"})

	walk(&status, keepShapeOnly)
	setField(&status, "conditions", withOurConditions(status.Properties["conditions"], byType))
	if _, ok := status.Properties["observedGeneration"]; !ok {
		setField(&status, "observedGeneration", props{Type: typeInteger})
	}
	setField(root, fieldStatus, status)
	makeOptional(root, fieldStatus)
}

func keepShapeOnly(s *props) {
	*s = props{
		Description:            s.Description,
		Type:                   s.Type,
		Nullable:               s.Nullable,
		Properties:             s.Properties,
		AdditionalProperties:   s.AdditionalProperties,
		Items:                  s.Items,
		XIntOrString:           s.XIntOrString,
		XEmbeddedResource:      s.XEmbeddedResource,
		XPreserveUnknownFields: s.XPreserveUnknownFields,
	}
}

func withOurConditions(list props, byType bool) props {
	if list.Type == "" {
		list = props{Type: typeArray, Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(anyObject())}}
	}
	item := items(&list)
	if item == nil || item.Type != typeObject || item.AdditionalProperties != nil {
		return anyValue() // the kind means something else by "conditions"
	}
	for name, fieldType := range conditionFields {
		switch theirs, ok := item.Properties[name]; {
		case !ok:
			setField(item, name, props{Type: fieldType})
		case theirs.Type != fieldType:
			setField(item, name, anyValue())
		}
	}
	if byType {
		list.XListType, list.XListMapKeys = new(listMap), []string{"type"}
		item.Required = []string{"type"}
	}
	return list
}
