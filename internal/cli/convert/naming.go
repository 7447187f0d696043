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
	return v1alpha1.Naming{
		Namespace: t.pattern("spec.naming.namespace", t.spec.Naming.Namespace, defaultNamespace),
		Name:      t.pattern("spec.naming.name", t.spec.Naming.Name, defaultName),
	}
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
	t.reads = append(t.reads, s.reads...)
	return result.String()
}
