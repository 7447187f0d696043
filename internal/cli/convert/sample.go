package convert

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/kcp-dev/logicalcluster/v3"
	"github.com/kcp-dev/sdk/apis/core"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

// The made-up tenants, whose names are as long as kcp's, and what they call everything.
const (
	someWorkspace  = "1workspace000000"
	otherWorkspace = "2workspace000000"
	somePath       = "root:tenant"
	someNamespace  = "default"
	someValue      = "example"
)

// sample is a made-up source, on which the planner shows what it would make of a translation.
type sample struct {
	clusterScoped bool
	// fields are those that the expressions read.
	fields []path
	// kept is the copy that it has already, if any.
	kept inventory.ID
}

// plan plans the source of a spec's only resource, in a workspace that has whatever that refers to.
func (s sample) plan(spec *v1alpha1.SyncSetSpec, workspace string) (*plan.Plan, error) {
	set := plan.Compile(&v1alpha1.SyncSet{Spec: *spec})
	if set.Err != nil {
		return nil, set.Err
	}
	source := inventory.Source{Workspace: workspace, ID: inventory.ID{Group: set.Kinds[0].Group, Kind: set.Kinds[0].Kind, Name: someValue}}
	if !s.clusterScoped {
		source.Namespace = someNamespace
	}
	return plan.Make(source, plan.World{
		Sets:    []*plan.Set{set},
		Targets: []*plan.Target{plan.NewTarget(&v1alpha1.SyncTarget{})},
		Existing: func(_, _ string, _ inventory.Source, wanted inventory.ID, _ bool) inventory.ID {
			return cmp.Or(s.kept, wanted)
		},
		Binds: func(string, string) (bool, error) { return true, nil },
		Read:  func(key plan.Key) (*plan.Object, error) { return objectAt(key, s.fields), nil },
		Find: func(key plan.Key, _ string) ([]*plan.Object, error) {
			if key.Source.Name = cmp.Or(key.Source.Name, someValue); plan.ClusterScoped(key.Source.GroupKind()) {
				key.Source.Namespace = ""
			}
			return []*plan.Object{objectAt(key, nil)}, nil
		},
	})
}

func objectAt(key plan.Key, fields []path) *plan.Object {
	annotations := map[string]any{logicalcluster.AnnotationKey: key.Source.Workspace, core.LogicalClusterPathAnnotationKey: somePath}
	obj := &unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any{"annotations": annotations}}}
	for _, field := range slices.SortedFunc(slices.Values(fields), func(a, b path) int { return len(b) - len(a) }) {
		fill(obj.Object, field)
	}
	obj.SetGroupVersionKind(key.GroupVersionKind())
	obj.SetNamespace(key.Source.Namespace)
	obj.SetName(key.Source.Name)
	return plan.NewObjectIn(key.Export, obj)
}

// fill returns node with some value at a path, unless another is in the way.
func fill(node any, at path) any {
	const longestList = 100
	if len(at) == 0 {
		if node == nil {
			return someValue
		}
		return node
	}
	list, isList := node.([]any)
	if (isList || node == nil) && (at[0] == each || number.MatchString(at[0])) {
		index, _ := strconv.Atoi(at[0]) // one item stands for each
		for len(list) <= min(index, longestList) {
			list = append(list, nil)
		}
		for i := range list {
			list[i] = fill(list[i], at[1:])
		}
		return list
	}
	if node == nil {
		node = map[string]any{}
	}
	if fields, ok := node.(map[string]any); ok {
		fields[at[0]] = fill(fields[at[0]], at[1:])
	}
	return node
}
