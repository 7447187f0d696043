package plan_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestAFilterSeesNothingThatWeWrite(t *testing.T) {
	const metadata = `resourceVersion: "7", finalizers: [hub.syncset.dev/a], managedFields: [{manager: helm},
		{manager: syncset, subresource: status, fieldsV1: {"f:status": {"f:phase": {}}}}]`
	for filter, hold := range map[string]string{
		`!has(object.status.phase) && object.status.approved`:         "",
		`!has(object.metadata.finalizers)`:                            "",
		`object.metadata.managedFields.map(m, m.manager) == ['helm']`: "",
		`!object.metadata.exists(key, key.endsWith('ersion'))`:        "",
		`object.status.phase == 'Done'`:                               "depends on what SyncSet itself writes",
		`object.status.?phase.orValue('') == 'Done'`:                  "depends on what SyncSet itself writes",
		`object.status.phase == 'New'`:                                "does not see the status that SyncSet itself writes",
	} {
		t.Run(filter, func(t *testing.T) {
			source := web(t, metadata)
			source.Object["status"] = map[string]any{"phase": "Done", "approved": true}
			p := newHub(t, everywhere+`resources: [{apiVersion: v1, kind: ConfigMap, filter: "`+filter+`"}]`).plan(source)
			held := ContainSubstring(hold)
			if hold == "" {
				held = BeEmpty()
			}
			NewWithT(t).Expect(p.Outputs).To(HaveEach(HaveField("Hold.Error()", held)))
		})
	}
}
