package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/inventory"
)

// NamespaceKind is read for namespace selectors.
var NamespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")

var systemNamespaces = []string{"kube-system", "kube-public", "kube-node-lease", "kcp-system", "syncset-system"}

// selection is a compiled v1alpha1.Selection. A nil part selects everything.
type selection struct {
	namespaces        []string
	namespaceSelector labels.Selector
	selector          labels.Selector
}

// with overrides the defaults in s. The two ways to choose namespaces are overridden together.
func (s selection) with(path string, spec v1alpha1.Selection) (selection, error) {
	var err error
	if len(spec.Namespaces) > 0 || spec.NamespaceSelector != nil {
		s.namespaces = spec.Namespaces
		if s.namespaceSelector, err = compileSelector(path+".namespaceSelector", spec.NamespaceSelector); err != nil {
			return s, err
		}
	}
	if spec.Selector != nil {
		s.selector, err = compileSelector(path+".selector", spec.Selector)
	}
	return s, err
}

func compileSelector(path string, spec *metav1.LabelSelector) (labels.Selector, error) {
	if spec == nil {
		return nil, nil //nolint:nilnil // no selector is not an error
	}
	selector, err := metav1.LabelSelectorAsSelector(spec)
	if err != nil {
		return nil, problem.New(reasonInvalid, "%s: %v", path, err).WithHint("use valid labels, and the operators In, NotIn, Exists or DoesNotExist")
	}
	return selector, nil
}

func (s selection) selects(obj *Object, read Reader) (bool, error) {
	if s.selector != nil && !s.selector.Matches(obj.Labels) {
		return false, nil
	}
	namespace := namespaceOf(obj.Source)
	switch {
	case namespace == "":
		return true, nil
	case !s.reaches(namespace):
		return false, nil
	case s.namespaceSelector == nil:
		return true, nil
	}
	source := inventory.Source{Workspace: obj.Source.Workspace, ID: inventory.ID{Kind: NamespaceKind.Kind, Name: namespace}}
	found, err := read(Key{Source: source, Version: NamespaceKind.Version, Export: obj.Export})
	return found != nil && s.namespaceSelector.Matches(found.Labels), err
}

// mayReach is as much of selects as an object's namespace tells, if it has one.
func (s selection) mayReach(namespace string) bool {
	return namespace == "" || s.reaches(namespace)
}

// reaches leaves the system's namespaces to those who name them: one of them holds every kubeconfig.
func (s selection) reaches(namespace string) bool {
	if len(s.namespaces) > 0 {
		return slices.Contains(s.namespaces, namespace)
	}
	return !slices.Contains(systemNamespaces, namespace)
}

// namespaceOf counts a Namespace as being in itself.
func namespaceOf(source inventory.Source) string {
	if source.GroupKind() == NamespaceKind.GroupKind() {
		return source.Name
	}
	return source.Namespace
}
