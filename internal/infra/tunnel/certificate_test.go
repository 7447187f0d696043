package tunnel

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

// verify checks the certificate that an issuer presents now.
func verify(i *issuer, authority string, at time.Time) error {
	leaf, err := i.GetCertificate(&tls.ClientHelloInfo{})
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(authority))
	_, err = leaf.Leaf.Verify(x509.VerifyOptions{DNSName: i.host, Roots: roots, CurrentTime: at})
	return err
}

func TestTheCertificateIsRenewedUnderTheSameAuthority(t *testing.T) {
	g, hub, now := NewWithT(t), fake.NewClientBuilder().Build(), time.Now()
	replica := func() *issuer {
		return &issuer{client: hub, host: "hub.example.com", now: func() time.Time { return now }}
	}
	first, second := replica(), replica()
	ca, err := first.authority(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(second.authority(t.Context())).To(Equal(ca))

	for range 4 {
		later := now.Add(leafLife/2 - time.Hour)
		g.Expect(verify(second, ca, later)).To(Succeed())
		now = later
	}
}

func TestARestoredAuthorityIsTakenAndADeletedOneIsPutBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, backup, hub, replaced := NewWithT(t), fake.NewClientBuilder().Build(), fake.NewClientBuilder().Build(), 0
		ca, err := (&issuer{client: backup, now: time.Now}).authority(t.Context())
		g.Expect(err).NotTo(HaveOccurred())
		running := &issuer{client: hub, host: "hub.example.com", now: time.Now, replaced: func() { replaced++ }}
		go func() { _ = running.Start(t.Context()) }() // it never fails
		synctest.Wait()
		g.Expect(verify(running, ca, time.Now())).To(MatchError(ContainSubstring("unknown authority")))

		secret := ownSecret(AuthoritySecret)
		g.Expect(backup.Get(t.Context(), client.ObjectKeyFromObject(secret), secret)).To(Succeed())
		g.Expect(hub.Update(t.Context(), secret)).To(Succeed())
		time.Sleep(time.Minute)
		synctest.Wait()
		g.Expect(verify(running, ca, time.Now())).To(Succeed())

		g.Expect(hub.Delete(t.Context(), secret)).To(Succeed())
		time.Sleep(time.Minute)
		synctest.Wait()
		g.Expect((&issuer{client: hub, now: time.Now}).authority(t.Context())).To(Equal(ca))
		g.Expect(replaced).To(Equal(1))
	})
}

//nolint:bodyclose // it sends no request
func TestAGivenCertificateIsTrustedOnlyWithItsAuthority(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(filepath.Join(dir, "tls.crt"), chain, 0o600)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600)).To(Succeed())

	public := newRigWith(t, "127.0.0.1", dir)
	g.Expect(public.join.CA).To(BeEmpty())
	g.Expect(dial(t.Context(), public.join.Entrance)).Error().To(MatchError(ContainSubstring("certificate")))

	g.Expect(os.WriteFile(filepath.Join(dir, "ca.crt"), chain, 0o600)).To(Succeed())
	private := newRigWith(t, "127.0.0.1", dir)
	private.connect(http.NotFound)
	g.Expect(private.join.CA).To(BeEquivalentTo(chain))
}
