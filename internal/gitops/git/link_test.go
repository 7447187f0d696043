package git

import (
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"syncset.dev/syncset/test/lab"
)

func TestServerThatStalls(t *testing.T) {
	before := stallTimeout
	t.Cleanup(func() { stallTimeout = before })
	stallTimeout = 50 * time.Millisecond

	// The kernel accepts the connection, and nobody answers.
	g := NewWithT(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	host := listener.Addr().String()
	key, err := lab.NewSSHKey()
	g.Expect(err).NotTo(HaveOccurred())
	signer, err := ssh.ParsePrivateKey(key.Identity)
	g.Expect(err).NotTo(HaveOccurred())
	credentials := map[string][]byte{keyIdentity: key.Identity, keyKnownHosts: []byte(knownhosts.Line([]string{host}, signer.PublicKey()))}

	for _, scheme := range []string{"https", "ssh"} {
		t.Run(scheme, func(t *testing.T) {
			var r Repository
			defer r.Close()
			_, err := r.Fetch(t.Context(), Remote{URL: scheme + "://" + host + "/inventories.git", Credentials: credentials}, nil)
			NewWithT(t).Expect(err).To(SatisfyAll(WithTransform(Reason, Equal(ReasonRemoteUnreachable)), MatchError(ContainSubstring("stalled"))))
		})
	}
}

func TestASlowTransferMayTakeAnyTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		go func() {
			defer theirs.Close()
			for range 100 {
				<-time.After(stallTimeout - time.Second)
				_, _ = theirs.Write([]byte{0})
			}
		}()
		NewWithT(t).Expect(io.ReadAll(&watchedConn{Conn: ours, link: &link{}, timeout: stallTimeout})).To(HaveLen(100))
	})
}

func TestFormsOfRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"0": 0, "90": 90 * time.Second, "Mon, 01 Jan 2001 00:05:00 GMT": 5 * time.Minute,
		"": time.Minute, "soon": time.Minute, "-1": time.Minute, "99999999999999": time.Hour,
	} {
		response := &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {header}, "Date": {"Mon, 01 Jan 2001 00:00:00 GMT"}}}
		NewWithT(t).Expect(RetryAt(response, now).Sub(now)).To(Equal(want), header)
	}
}
