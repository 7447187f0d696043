package enroll

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"syncset.dev/syncset/api/v1alpha1"
)

func TestAccountNamesAreValidAndDistinct(t *testing.T) {
	g, long := NewWithT(t), strings.Repeat("a", 39)+"."+strings.Repeat("b", 22)
	var names []string
	for _, hub := range []string{"one", "two"} {
		for _, target := range []string{"eu", "eu.1", long + "1", long + "2"} {
			name := accountName(hub, target)
			g.Expect(validation.IsDNS1123Subdomain(name)).To(BeEmpty())
			g.Expect(validation.IsValidLabelValue(name)).To(BeEmpty())
			g.Expect(names).NotTo(ContainElement(name))
			names = append(names, name)
		}
	}
}

func TestARouteReplacesWhatIsLocal(t *testing.T) {
	g := NewWithT(t)
	local := &clientcmdapi.Cluster{Server: "https://127.0.0.1:6443", ProxyURL: "socks5://127.0.0.1:1080", InsecureSkipTLSVerify: true}

	g.Expect(Route{Insecure: true}.applyTo(local)).To(Equal(local))
	for _, unverified := range []Route{{}, {Server: "https://eu.example.com"}, {TLSServerName: "kubernetes"}} {
		g.Expect(unverified.applyTo(local)).Error().To(MatchError(ContainSubstring("--target-insecure-skip-tls-verify")))
	}
	g.Expect(Route{Server: "https://eu.example.com", TLSServerName: "kubernetes", CA: []byte("ca")}.applyTo(local)).To(Equal(
		&clientcmdapi.Cluster{Server: "https://eu.example.com", TLSServerName: "kubernetes", CertificateAuthorityData: []byte("ca")}))
	for _, server := range []string{"eu.example.com:6443", "http://eu.example.com", "https://", "https://me:hunter2@eu.example.com"} {
		g.Expect(Route{Server: server}.applyTo(local)).Error().To(MatchError(SatisfyAll(ContainSubstring("--target-server"), Not(ContainSubstring("hunter2")))))
	}
}

func TestATargetIsEmptyOnlyIfTheControllerSaysSo(t *testing.T) {
	type (
		target    = v1alpha1.SyncTarget
		inventory = v1alpha1.InventoryStatus
	)
	ready := func() []metav1.Condition {
		return []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: metav1.ConditionTrue}}
	}
	for name, test := range map[string]struct {
		edit     func(*target, *inventory)
		done     bool
		obstacle string
	}{
		"empty":        {edit: func(*target, *inventory) {}, done: true},
		"no Inventory": {edit: func(_ *target, i *inventory) { *i = inventory{} }},
		"a stale status": {obstacle: "waiting for the controller", edit: func(t *target, _ *inventory) {
			t.Generation++
		}},
		"unreachable": {obstacle: "Unreachable: refused", edit: func(t *target, _ *inventory) {
			t.Status.Conditions[0] = metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: "Unreachable", Message: "refused"}
		}},
		"suspended": {obstacle: "spec.suspend", edit: func(t *target, i *inventory) {
			t.Spec.Suspend, i.Counts.Total = true, 1
		}},
	} {
		t.Run(name, func(t *testing.T) {
			eu := target{ObjectMeta: metav1.ObjectMeta{Name: "eu"}, Status: v1alpha1.SyncTargetStatus{Conditions: ready()}}
			status := inventory{Conditions: ready()}
			test.edit(&eu, &status)

			got := remains(&eu, &v1alpha1.Inventory{Status: status}, nil)

			if got.done != test.done || !strings.Contains(strings.Join(got.obstacles, "\n"), test.obstacle) {
				t.Errorf("got %+v, want done %t and an obstacle with %q", got, test.done, test.obstacle)
			}
		})
	}
}

func TestOnlyHoldsThatAwaitAPersonEndTheWait(t *testing.T) {
	g := NewWithT(t)
	eu := &v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: "eu"}}
	eu.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: metav1.ConditionTrue}}
	record := &v1alpha1.Inventory{Status: v1alpha1.InventoryStatus{Holds: []v1alpha1.Hold{
		{Reason: v1alpha1.HoldDeselected, SyncSet: "db", Count: 2, Copies: []v1alpha1.HeldCopy{{UID: "1"}, {UID: "2"}}},
		{Reason: v1alpha1.HoldNotReviewed, Count: 1, Copies: []v1alpha1.HeldCopy{{UID: "3"}}},
	}}}
	deselected := ContainSubstring("`syncset prune eu --syncset db --reason Deselected --confirm` to delete")
	g.Expect(remains(eu, record, nil).holds).To(ConsistOf(deselected, ContainSubstring("`syncset prune eu --reason NotReviewed --confirm`")))

	record.Spec.Confirmed = []types.UID{"1", "3"}
	g.Expect(remains(eu, record, nil).holds).To(ConsistOf(deselected))

	record.Spec.Confirmed, eu.DeletionTimestamp = nil, new(metav1.Now())
	g.Expect(remains(eu, record, nil).holds).To(ConsistOf(ContainSubstring("NotReviewed")))

	eu.Generation++
	g.Expect(remains(eu, record, nil).holds).To(BeEmpty())
}
