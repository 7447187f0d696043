package tunnel

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	. "github.com/onsi/gomega"
)

// TestMain starts a proxy, since Go reads the environment for one only once. No request for loopback goes there.
func TestMain(m *testing.M) {
	proxy := httptest.NewServer(http.HandlerFunc(connectToLoopback))
	defer proxy.Close()
	for name, value := range map[string]string{"HTTPS_PROXY": proxy.URL, "NO_PROXY": "localhost"} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// connectToLoopback answers a CONNECT, and takes any host for this one.
func connectToLoopback(w http.ResponseWriter, r *http.Request) {
	upstream, err := new(net.Dialer).DialContext(r.Context(), "tcp", net.JoinHostPort("127.0.0.1", r.URL.Port()))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer upstream.Close()
	caller, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer caller.Close()
	fmt.Fprint(caller, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(caller, upstream) }() // until either end closes
	_, _ = io.Copy(upstream, caller)
}

//nolint:bodyclose // get does that
func TestAnAgentDialsThroughItsProxy(t *testing.T) {
	r := newRigWith(t, "hub.invalid", "")

	get, _ := r.connect(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "answer") })

	r.Expect(get("http://agent.invalid/api", http.Header{})).To(HaveHTTPBody("answer"))
}
