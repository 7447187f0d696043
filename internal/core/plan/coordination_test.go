package plan_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyTheOldestSetIsARival(t *testing.T) {
	g := NewWithT(t)
	naming := func(coordinator string) string {
		return `resources: [{apiVersion: v1, kind: ConfigMap, coordinator: ` + coordinator + `}], ` + everywhere
	}
	sets := newHub(t, configMaps+everywhere, naming("first"), naming("second"), naming("first")).Sets

	var rivals []string
	for _, set := range sets {
		rivals = append(rivals, set.Rival(sets).Error())
	}

	g.Expect(rivals).To(HaveExactElements("", "", HavePrefix("SyncSet b gives ConfigMap to coordinator first"), ""))
}
