package cli

import (
	"io"
	"testing"

	. "github.com/onsi/gomega"
)

func TestCredentialsGoOnlyToKnownShards(t *testing.T) {
	const export = "/services/apiexport/1x7k2m9q/databases/clusters/*"
	g := NewWithT(t)
	trust := (&knownShards{"https://shard.example.com"}).trust("https://hub.example.com/clusters/root:shop")

	g.Expect(trust.allows("https://hub.example.com" + export)).To(BeTrue())
	g.Expect(trust.allows("https://shard.example.com" + export)).To(BeTrue())
	g.Expect(trust.allows("https://hub.example.com/clusters/root")).To(BeFalse())
	g.Expect(trust.explain(io.EOF)).To(MatchError(io.EOF))

	g.Expect(trust.allows("https://hub.example.com.example.net" + export)).To(BeFalse())
	g.Expect(trust.explain(io.EOF)).To(MatchError(MatchRegexp(`example\.net; .* --shard-address`)))
}
