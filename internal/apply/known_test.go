package apply

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/inventory"
)

func appliedConfigMap(t testing.TB, data string) (*inventory.Entry, stored) {
	entry, s := entryOf(t, object(configMap, parse(t, "data: "+data))), store(t, configMap)
	s.apply(hub.manager(), hub.desired(entry, false))
	return entry, s
}

func TestWhatIsKnownOfOneCopyHidesNoDriftOfAnother(t *testing.T) {
	entry, s := appliedConfigMap(t, "{color: red, size: large}")
	whole := hub.Observe(s.live())
	s.update("operator", func(obj *unstructured.Unstructured) { obj.Object["data"].(map[string]any)["color"] = "blue" })
	drifted, ignoring := hub.Observe(s.live()), *entry
	ignoring.Policy.Ignore = []string{"/data/color"}

	for range 2 {
		expect(t, "the whole copy", hub.Converged(entry, &whole, Memory{}), true)
		expect(t, "the drifted copy, where that is ignored", hub.Converged(&ignoring, &drifted, Memory{}), true)
		expect(t, "the drifted copy", hub.Converged(entry, &drifted, Memory{}), false)
	}
}

func TestAnotherCopyOfAnEntryIsCheckedWithoutDecodingIt(t *testing.T) {
	entry, s := appliedConfigMap(t, "{color: red}")
	c := hub.Observe(s.live())
	if n := testing.AllocsPerRun(10, func() { hub.Converged(entry, &c, Memory{}) }); n > 2 {
		t.Errorf("a check allocates %v times", n)
	}
}

func BenchmarkObserve(b *testing.B) {
	_, s := appliedConfigMap(b, "{color: red}")
	live := s.live()
	b.ReportAllocs()
	for b.Loop() {
		hub.Observe(live)
	}
}

// BenchmarkConverged has no memory of the copy, as after a restart.
func BenchmarkConverged(b *testing.B) {
	entry, s := appliedConfigMap(b, "{color: red}")
	c := hub.Observe(s.live())
	b.ReportAllocs()
	for b.Loop() {
		hub.Converged(entry, &c, Memory{})
	}
}
