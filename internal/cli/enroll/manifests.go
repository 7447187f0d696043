package enroll

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"syncset.dev/syncset/config"
	"syncset.dev/syncset/internal/infra/tunnel"
)

const (
	// AgentNamespace is that of config/agent. The agents of all hubs share it.
	AgentNamespace = "syncset-agent"

	// labelAgent is on all that belongs to one agent, and has its name.
	labelAgent = "syncset.dev/agent"
)

// installation is how an agent's manifests differ from config/agent. The hub remembers the last that it printed.
type installation struct {
	Name        string    `json:"name"`
	Image       string    `json:"image,omitempty"`
	AllowMounts bool      `json:"allowMounts,omitempty"`
	Bindings    []binding `json:"bindings"`
	// Surplus were printed earlier, and may still be on the cluster, which the hub cannot see.
	Surplus []binding `json:"surplus,omitempty"`
}

func (in installation) surplusUnder(g grant) []binding {
	return g.surplus(slices.Concat(in.Surplus, in.Bindings))
}

// manifests are the objects of one agent.
type manifests struct {
	namespace  corev1.Namespace
	account    corev1.ServiceAccount
	keyRole    rbacv1.Role
	keyBinding rbacv1.RoleBinding
	deployment appsv1.Deployment
	key, join  corev1.Secret
	bindings   []client.Object
}

func (in installation) manifests(join tunnel.Join) (*manifests, error) {
	m := &manifests{}
	for file, into := range map[string]any{
		"namespace": &m.namespace, "account": &m.account, "key": &m.key, "key-role": &m.keyRole, "key-binding": &m.keyBinding, "deployment": &m.deployment,
	} {
		data, err := config.Agent.ReadFile("agent/" + file + ".yaml")
		if err = errors.Join(err, yaml.UnmarshalStrict(data, into)); err != nil {
			return nil, fmt.Errorf("config/agent/%s.yaml: %w", file, err)
		}
	}
	m.join = m.key
	for _, obj := range []client.Object{&m.account, &m.keyRole, &m.keyBinding, &m.deployment, &m.key, &m.join} {
		obj.SetName(in.Name)
		obj.SetLabels(in.label(obj.GetLabels()))
	}
	m.join.Name, m.join.Data = in.Name+"-join", map[string][]byte{"join": join.File()}
	m.keyRole.Rules[0].ResourceNames = []string{in.Name}
	m.keyBinding.RoleRef.Name, m.keyBinding.Subjects[0].Name = in.Name, in.Name
	for _, b := range in.Bindings {
		m.bindings = append(m.bindings, b.object(metav1.ObjectMeta{Name: b.name(in.Name), Labels: in.label(nil)}, m.keyBinding.Subjects))
	}

	spec, pod := &m.deployment.Spec, &m.deployment.Spec.Template
	spec.Selector.MatchLabels, pod.Labels = in.label(spec.Selector.MatchLabels), in.label(pod.Labels)
	pod.Spec.ServiceAccountName, pod.Spec.Volumes[0].Secret.SecretName = in.Name, m.join.Name
	container := m.container()
	container.Args = container.Args[1:] // its key's Secret has the default name
	if container.Image = cmp.Or(in.Image, container.Image); in.AllowMounts {
		container.Args = append(container.Args, "--allow-mounts")
	}
	return m, nil
}

func (in installation) label(to map[string]string) map[string]string {
	return labels.Merge(to, labels.Set{labelAgent: in.Name})
}

func (m *manifests) container() *corev1.Container {
	return &m.deployment.Spec.Template.Spec.Containers[0]
}

func (m *manifests) all() ([]byte, error) {
	objects := append([]client.Object{&m.namespace, &m.account, &m.key, &m.keyRole, &m.keyBinding}, m.bindings...)
	return documents(append(objects, &m.join, &m.deployment)...)
}

// rotation has no binding and no flag, so it gives back no right that the cluster's owner has taken away.
func (m *manifests) rotation() ([]byte, error) { return documents(&m.join) }

func documents(objects ...client.Object) ([]byte, error) {
	all := make([][]byte, len(objects))
	for i, obj := range objects {
		var err error
		if all[i], err = yaml.Marshal(obj); err != nil {
			return nil, err
		}
	}
	return bytes.Join(all, []byte("---\n")), nil
}

// uninstallCommand leaves the namespace, which other agents may use.
func (in installation) uninstallCommand() string {
	return fmt.Sprintf("kubectl delete deployments,serviceaccounts,secrets,roles,rolebindings,clusterrolebindings -A -l %s=%s", labelAgent, in.Name)
}

func (in installation) unbindCommand(b binding) string {
	if b.Namespace == "" {
		return "kubectl delete --ignore-not-found clusterrolebinding " + b.name(in.Name)
	}
	return fmt.Sprintf("kubectl -n %s delete --ignore-not-found rolebinding %s", b.Namespace, b.name(in.Name))
}
