package e2e

import (
	"flag"
	"os"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

// checkSeeded runs a property on real servers. That is slow and does not repeat exactly, so there are
// few runs and none is shrunk. RAPID_SEED and RAPID_CHECKS ask for others.
func checkSeeded(checks int, property func(*rapid.T)) {
	GinkgoHelper()
	for name, value := range map[string]string{"seed": "1", "checks": strconv.Itoa(checks), "steps": "10", "shrinktime": "0s", "nofailfile": "true"} {
		if os.Getenv("RAPID_"+strings.ToUpper(name)) == "" {
			Expect(flag.Set("rapid."+name, value)).To(Succeed())
		}
	}
	rapid.Check(GinkgoT(), property)
}
