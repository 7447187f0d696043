package git

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestANewCloneRemovesOnlyAbandonedOnes(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	g := NewWithT(t)
	var inUse, abandoned, next Repository
	g.Expect(inUse.open()).To(Succeed())
	g.Expect(abandoned.open()).To(Succeed())
	g.Expect(abandoned.lock.Close()).To(Succeed()) // as the end of its process would

	g.Expect(next.open()).To(Succeed())

	g.Expect(abandoned.dir).NotTo(BeADirectory())
	g.Expect(inUse.dir).To(BeADirectory())
}
