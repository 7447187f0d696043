package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
)

// This only validates flags, so nothing listens.
func TestOffLoopbackTheMountProxyMustBeVerified(t *testing.T) {
	const (
		local      = " --mount-url=https://127.0.0.1:8443"
		remote     = " --mount-url=https://mounts.example.com"
		frontProxy = " --mount-front-proxy-ca=ca.crt --mount-front-proxy-name=kcp-front-proxy"
	)
	for args, refusal := range map[string]string{
		"127.0.0.1:8443" + local:                             "",
		"[::1]:8443 --mount-url=https://localhost:8443":      "",
		"localhost:8443" + remote + frontProxy:               "",
		":8443 --mount-cert-dir=certs" + remote + frontProxy: "",
		":8443 --mount-insecure" + remote:                    "",
		":8443" + local:                                      "--mount-front-proxy-ca",
		"0.0.0.0:8443" + local:                               "--mount-front-proxy-ca",
		"[::]:8443" + local:                                  "--mount-front-proxy-ca",
		"localhost.example.com:8443" + local:                 "--mount-front-proxy-ca",
		"192.0.2.1:8443 --mount-cert-dir=certs" + remote:     "--mount-front-proxy-ca",
		"127.0.0.1:8443" + remote:                            "--mount-front-proxy-ca",
		":8443" + remote + frontProxy:                        "--mount-cert-dir",
		"8443" + local:                                       "not an address",
		"0 --mount-insecure":                                 "need --mount-bind-address",
	} {
		t.Run(args, func(t *testing.T) {
			g, flags := NewWithT(t), pflag.NewFlagSet("run", pflag.ContinueOnError)
			var o mountOptions
			o.addFlags(flags)
			g.Expect(flags.Parse(strings.Fields("--mount-bind-address=" + args))).To(Succeed())
			if refusal == "" {
				g.Expect(o.validate()).To(Succeed())
			} else {
				g.Expect(o.validate()).To(MatchError(ContainSubstring(refusal)))
			}
		})
	}
}
