package coordinator

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"syncset.dev/syncset/api/v1alpha1"
)

// Try calls f as Run would, checks its instructions, and returns what each instructed target would get
// of the source. The instructions come back as the next call would see them.
func Try[T any](ctx context.Context, f Func[T], source *T, views ...View) (Instructions, map[string]*T, error) {
	decided, err := decide(ctx, f, Request[T]{Source: source, Views: views})
	if err != nil {
		return Instructions{}, nil, err
	}
	document, err := json.Marshal(source)
	if err != nil {
		return Instructions{}, nil, err
	}
	instructions, copies := Instructions{Targets: map[string]Instruction{}, Summarize: decided.Summarize}, map[string]*T{}
	for _, target := range decided.Targets {
		patched := document
		if target.Patch != "" {
			patch, _ := jsonpatch.DecodePatch([]byte(target.Patch)) // decide has checked it
			if patched, err = patch.Apply(document); err != nil {
				return Instructions{}, nil, fmt.Errorf("the patch for %s does not fit the source: %w", target.Name, err)
			}
		}
		instructions.Targets[target.Name], copies[target.Name] = *decode(target), new(T)
		if err := json.Unmarshal(patched, copies[target.Name]); err != nil {
			return Instructions{}, nil, fmt.Errorf("the patch for %s does not fit the type: %w", target.Name, err)
		}
	}
	return instructions, copies, nil
}

// decide contains the author's function, and encodes what it says.
func decide[T any](ctx context.Context, f Func[T], request Request[T]) (encoded v1alpha1.Instructions, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it panicked: %v", cause)
		}
	}()
	known := make([]string, len(request.Views))
	for i, view := range request.Views {
		known[i] = view.Target
	}
	instructions, err := f(ctx, request)
	if err != nil {
		return encoded, err
	}
	encoded.Summarize = instructions.Summarize
	for _, name := range slices.Sorted(maps.Keys(instructions.Targets)) {
		if !slices.Contains(known, name) {
			return encoded, fmt.Errorf("it instructs the unknown target %s; have it name only targets that have a view", name)
		}
		instruction := instructions.Targets[name]
		target := v1alpha1.TargetInstruction{Name: name, HoldRemoval: instruction.HoldRemoval}
		if len(instruction.Patch) > 0 {
			patch, err := json.Marshal(instruction.Patch)
			if err == nil {
				_, err = jsonpatch.DecodePatch(patch)
			}
			if err != nil { // the library's error repeats the value, which may be meant for a Secret
				return encoded, fmt.Errorf("its patch for %s is no JSON Patch; give each operation an op, a path and a value that JSON can hold", name)
			}
			target.Patch = string(patch)
		}
		encoded.Targets = append(encoded.Targets, target)
	}
	return encoded, nil
}

// decode gives whole numbers as int64. A patch that is not ours to understand reads as none.
func decode(target v1alpha1.TargetInstruction) *Instruction {
	instruction := &Instruction{HoldRemoval: target.HoldRemoval}
	if kjson.Unmarshal([]byte(target.Patch), &instruction.Patch) != nil {
		instruction.Patch = nil
	}
	return instruction
}

func typed[T any](obj *unstructured.Unstructured) (*T, error) {
	if source, ok := any(obj.DeepCopy()).(*T); ok {
		return source, nil
	}
	source := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, source); err != nil {
		return nil, fmt.Errorf("the source is no %T: %w", *source, err)
	}
	return source, nil
}

// viewsOf returns the views as the author's function sees them.
func viewsOf(stored *v1alpha1.SyncView, source *unstructured.Unstructured, labelsOf func(string) map[string]string) []View {
	last := stored.Spec.Instructions
	if last == nil || last.SourceUID != source.GetUID() {
		last = &v1alpha1.Instructions{}
	}
	views := make([]View, len(stored.Status.Targets))
	for i, t := range stored.Status.Targets {
		v := View{Target: t.Name, Labels: labelsOf(t.Name), State: t.State, Health: t.Health}
		if t.Status != nil {
			_ = kjson.Unmarshal(t.Status.Raw, &v.Status) // the server has checked it
		}
		if j := slices.IndexFunc(last.Targets, func(i v1alpha1.TargetInstruction) bool { return i.Name == t.Name }); j >= 0 {
			v.Last = decode(last.Targets[j])
			v.Current = t.State == v1alpha1.ViewActive && t.Revision == last.Revision && t.SourceGeneration == source.GetGeneration()
		}
		views[i] = v
	}
	return views
}
