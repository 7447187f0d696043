package kube

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/unreadable"
)

// Decode converts the content of one of our objects, which it may change, into its Go type.
//
// A CRD accepts more than Go does, such as a time with a lower-case T or an integer of any size. Such a value
// gives way to one that has no effect, so that the rest can be read. If it is in the spec, [unreadable.Err] says so
// and the object is suspended or uninstructed: a caller that does not ask acts on no part of it either.
func Decode(content map[string]any, into any) error {
	var faults []string
	fields := fieldsOf(reflect.TypeOf(into).Elem())
	if content["spec"] != nil {
		content["spec"] = sift(fields["spec"], content["spec"], field.NewPath("spec"), &faults)
	}
	if content["status"] != nil { // its controller writes it anew
		content["status"] = sift(fields["status"], content["status"], field.NewPath("status"), new([]string))
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, into)
	if err != nil {
		faults = append(faults, fmt.Sprintf("it does not fit this version's schema: %v; run `syncset install`, and apply it again", err))
	}
	if len(faults) == 0 {
		return nil
	}
	switch obj := into.(type) {
	case *v1alpha1.SyncSet:
		obj.Spec.Suspend = true
	case *v1alpha1.SyncTarget:
		obj.Spec.Suspend = true
	case *v1alpha1.SyncView:
		obj.Spec.Instructions = nil
	}
	if obj, ok := into.(metav1.ObjectMetaAccessor); ok {
		if meta, ok := obj.GetObjectMeta().(*metav1.ObjectMeta); ok {
			metav1.SetMetaDataAnnotation(meta, unreadable.Annotation, slices.Min(faults))
		}
	}
	return err
}

// texts are the types that parse a string, each with an example and a stand-in that never comes to pass.
var texts = map[reflect.Type]struct{ example, never string }{
	reflect.TypeFor[metav1.Time]():     {"a time such as 2031-01-01T00:00:00Z", "9999-01-01T00:00:00Z"},
	reflect.TypeFor[metav1.Duration](): {"a duration such as 5m", "876000h"},
}

// sift returns a value that fits t. It is nil if there is no stand-in, and a list then loses the item.
func sift(t reflect.Type, value any, path *field.Path, faults *[]string) any {
	refuse := func(want string, standIn any) any {
		text, _ := json.Marshal(value) // it was decoded from JSON
		*faults = append(*faults, fmt.Sprintf("%s: %.64s cannot be read; write %s", path, text, want))
		return standIn
	}
	optional := t.Kind() == reflect.Pointer
	if optional {
		t = t.Elem()
	}
	if text, ok := texts[t]; ok {
		switch encoded, _ := json.Marshal(value); {
		case json.Unmarshal(encoded, reflect.New(t).Interface()) == nil:
			return value
		case optional:
			return refuse(text.example, text.never)
		}
		return refuse(text.example, nil)
	}
	switch t.Kind() {
	case reflect.Int32, reflect.Int64: // the converter would let it wrap around
		limit := int64(math.MaxInt64 >> (64 - t.Bits()))
		if n, ok := value.(int64); !ok || t.OverflowInt(n) {
			return refuse(fmt.Sprintf("a whole number of at most %d", limit), limit)
		}
	case reflect.Slice:
		items, _ := value.([]any)
		for i, item := range items {
			items[i] = sift(t.Elem(), item, path.Index(i), faults)
		}
		if slices.Contains(items, nil) {
			return slices.DeleteFunc(items, func(item any) bool { return item == nil })
		}
	case reflect.Struct:
		object, _ := value.(map[string]any)
		fields := fieldsOf(t)
		for name, item := range object {
			if fields[name] == nil || item == nil {
				continue
			}
			if object[name] = sift(fields[name], item, path.Child(name), faults); object[name] == nil {
				return nil
			}
		}
	default:
	}
	return value
}

var knownFields sync.Map // of reflect.Type to map[string]reflect.Type

// fieldsOf returns, by their names in JSON, the fields of a struct that may not take what a schema allows.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	known, _ := knownFields.Load(t)
	fields, ok := known.(map[string]reflect.Type)
	if !ok {
		fields = map[string]reflect.Type{}
		for _, f := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && f.Type.Kind() != reflect.String {
				fields[name] = f.Type
			}
		}
		knownFields.Store(t, fields)
	}
	return fields
}
