package review

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/inventory"
)

func TestSummarize(t *testing.T) {
	accepted, untried := Trial{Result: v1alpha1.CheckPassed}, Trial{Result: v1alpha1.CheckPassed, Why: "not tried"}
	refused, silent := Trial{Result: v1alpha1.CheckFailed, Why: "over quota"}, Trial{Result: v1alpha1.CheckPending, Why: "no answer"}
	for want, trials := range map[string]map[string]Trial{
		"Passed: 2 of 2 accepted in a dry run":                            {"a": accepted, "b": accepted},
		"Passed: 1 of 2 accepted in a dry run, and 1 cannot be tried yet": {"a": accepted, "b": untried},
		"Failed: 1 of 2 refused: ConfigMap shop/b: over quota":            {"a": silent, "b": refused},
		"Pending: 1 of 2 unanswered: ConfigMap shop/a: no answer":         {"a": silent, "b": accepted},
		"Pending: the dry run has yet to end":                             {"a": accepted, "b": {Entry: &inventory.Entry{}, Result: v1alpha1.CheckPassed}},
	} {
		check, _ := summarize([]change{changeOf("eu", remove, "a", ""), changeOf("eu", remove, "b", "")}, func(id inventory.ID) (Trial, bool) {
			return trials[id.Name], true
		})
		NewWithT(t).Expect(string(check.Result) + ": " + check.Message).To(Equal(want))
	}
}
