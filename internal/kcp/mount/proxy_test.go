package mount

import (
	"io"
	"net"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestSplitPath(t *testing.T) {
	for path, want := range map[string]string{
		"/mounts/abc/eu-1":                "/",
		"/mounts/abc/eu-1/":               "/",
		"/mounts/abc/eu-1/api/v1/pods":    "/api/v1/pods",
		"/mounts/abc/eu-1/api/v1/a..b/.c": "/api/v1/a..b/.c",
		"/mounts/abc/eu-1/mounts/x/y":     "/mounts/x/y",
		"/mounts/abc/eu-1/a\nb":           "/a\nb",
	} {
		g := NewWithT(t)
		k, rest, err := splitPath(path)
		g.Expect(err).NotTo(HaveOccurred(), path)
		g.Expect(k).To(Equal(key{"abc", "eu-1"}), path)
		g.Expect(rest).To(Equal(want), path)
	}
}

func TestSplitPathRefuses(t *testing.T) {
	for path, is := range map[string]func(error) bool{
		"/mounts/abc/eu-1/..":       apierrors.IsBadRequest,
		"/mounts/abc/../api":        apierrors.IsBadRequest,
		"/mounts/abc/eu-1/./api":    apierrors.IsBadRequest,
		"/mounts/root:a:b/eu-1/api": apierrors.IsNotFound,
		"/mounts/*/eu-1/api":        apierrors.IsNotFound,
		"/mounts/abc":               apierrors.IsNotFound,
		"/api":                      apierrors.IsNotFound,
	} {
		_, _, err := splitPath(path)
		NewWithT(t).Expect(err).To(MatchError(is, "the right refusal"), path)
	}
}

func TestARefusalDoesNotWaitForABodyThatNeverComes(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewServer(&Proxy{})
	defer server.Close()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
	g.Expect(err).NotTo(HaveOccurred())
	defer conn.Close()

	g.Expect(io.WriteString(conn, "POST /api HTTP/1.1\r\nHost: proxy\r\nContent-Length: 10\r\n\r\n")).Error().NotTo(HaveOccurred())

	g.Expect(io.ReadAll(conn)).To(ContainSubstring("404 Not Found"))
}
