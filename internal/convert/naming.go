package convert

import (
	"strings"

	"syncset.dev/syncset/api/v1alpha1"
)

const (
	defaultNamespace = "workspace.name"
	// The agent's default lets two workspaces collide on a cluster-scoped name. This one does not.
	defaultName = "(has(object.metadata.namespace) ? hash(object.metadata.namespace) : workspace.name) + '-' + hash(object.metadata.name)"
)

// placeholders rewrites the agent's older syntax as a template. A longer name comes before its prefix.
var placeholders = strings.NewReplacer(
	"$remoteClusterName", "{{.ClusterName}}",
	"$remoteNamespaceHash", "{{shortHash .Object.metadata.namespace}}",
	"$remoteNamespace", "{{.Object.metadata.namespace}}",
	"$remoteNameHash", "{{shortHash .Object.metadata.name}}",
	"$remoteName", "{{.Object.metadata.name}}",
)

// naming may use another hash than the agent did, since existing copies keep their names.
func (t *translator) naming() v1alpha1.Naming {
	naming := v1alpha1.Naming{
		Namespace: t.pattern("spec.naming.namespace", t.spec.Naming.Namespace, defaultNamespace),
		Name:      t.pattern("spec.naming.name", t.spec.Naming.Name, defaultName),
	}
	if readsPath(naming.Namespace) && !perWorkspace(naming.Namespace) {
		t.note("spec.naming.namespace", "a tenant can change its workspace's path, so its objects are held; put workspace.name in the namespace")
	} else if !perWorkspace(naming.Namespace) && !perWorkspace(naming.Name) {
		t.note("spec.naming", "two workspaces can get the same namespace and name, and so one copy; put workspace.name in one of them")
	}
	return naming
}

func (t *translator) pattern(field, text, fallback string) string {
	if text == "" {
		return fallback
	}
	s := newScope("Object")
	if !strings.Contains(text, "{{") {
		text, s.lenient = placeholders.Replace(text), true // a cluster-scoped object has no namespace
	}
	result, err := s.template(text)
	if err != nil {
		t.note(field, "replaced by the default: %v", err)
		return fallback
	}
	return result.String()
}

// perWorkspace reports whether a naming expression differs between workspaces for a namespaced object.
func perWorkspace(cel string) bool {
	return cel != defaultName && strings.Contains(cel, "workspace.name")
}

func readsPath(cel string) bool { return strings.Contains(cel, "workspace.path") }
