package apply

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// unrecorded is the manager to which the server gives all fields of an object that had no managers.
const unrecorded = "before-first-apply"

// deployers are the beginnings of the names under which well-known tools write whole objects, as we do.
var deployers = []string{
	"api-syncagent", "argocd-", "fleetagent", "helm", "kapp", "karmada-", "kustomize-controller",
	"pulumi-", "Terraform", "work-agent", managerPrefix, unrecorded,
}

// kubectlDeployers are a person's, but an object that is being adopted was deployed with them.
var kubectlDeployers = []string{"kubectl", "kubectl-client-side-apply", "kubectl-create", "kubectl-last-applied", "kubectl-replace"}

func (h Hub) isOurs(m manager) bool { return m.applied && m.name == h.manager() }

func (h Hub) isDeployer(m manager) bool {
	return m.subresource == "" && m.name != h.manager() &&
		slices.ContainsFunc(deployers, func(prefix string) bool { return strings.HasPrefix(m.name, prefix) })
}

// shares reports whether a deployer holds content that we hold too. The server would keep that after it has left the entry.
func (h Hub) shares(m manager, ours fieldSet) bool {
	return h.isDeployer(m) && slices.ContainsFunc(m.members(nil, ours), func(f field) bool {
		return f.held && isContent(f) && f.leaf
	})
}

// isContent leaves out what controllers are known to write on others' objects.
func isContent(f field) bool {
	return f.keys[0] != "f:metadata" && f.keys[0] != "f:status" && f.pointer != replicas
}

// inheritance returns the fields of earlier deployers, which become ours so that they follow the entry.
// On adoption, a tool that we do not know by name is a deployer if it holds most of the entry.
func (g goal) inheritance(live *unstructured.Unstructured, adopting bool) (inherited []field) {
	desired, ours := g.object().Object, g.hub.ownFields(live)
	others := slices.DeleteFunc(managers(live), func(m manager) bool { return g.hub.isOurs(m) || m.subresource != "" })
	fields, counts, stated := make([][]field, len(others)), make([]int, len(others)), map[string]bool{}
	for i, m := range others {
		fields[i] = m.members(desired, ours)
		for _, f := range fields[i] {
			if f.stated && isContent(f) && f.leaf {
				counts[i]++
				stated[f.pointer] = true
			}
		}
	}
	for i, m := range others {
		adopted := g.hub.isDeployer(m) || slices.Contains(kubectlDeployers, m.name) || !m.isPerson() && 2*counts[i] > len(stated)
		if !(adopting && adopted) && !g.hub.shares(m, ours) && !(m.name == unrecorded && ours == nil) {
			continue
		}
		inherited = append(inherited, sparing(fields[i], func(f field) bool {
			// Unrecorded fields may be a controller's. Only the entry's own, and other items in its lists, are taken.
			doubtful := m.name == unrecorded && !f.stated && !f.held && !(f.isItem() && lookup(desired, f.keys[:len(f.keys)-1]) != nil)
			return g.leaves(f) || doubtful || !f.stated && within(f.pointer, []string{"/metadata/finalizers"})
		})...)
	}
	return inherited
}
