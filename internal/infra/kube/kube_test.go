package kube

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestOnlyA404ThatNamesTheObjectIsGone(t *testing.T) {
	widgets := schema.GroupResource{Group: "example.com", Resource: "widgets"}
	for name, tc := range map[string]struct {
		err  error
		want bool
	}{
		"the object":          {apierrors.NewNotFound(widgets, "web"), true},
		"the object, wrapped": {fmt.Errorf("reading: %w", apierrors.NewNotFound(widgets, "web")), true},
		"no error":            {nil, false},
		"another object":      {apierrors.NewNotFound(widgets, "db"), false},
		"its namespace":       {apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, "web"), false},
		"nothing":             {&apierrors.StatusError{ErrStatus: metav1.Status{Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound}}, false},
		"a denial":            {apierrors.NewForbidden(widgets, "web", io.EOF), false},
		// The client fills in the names that it asked for.
		"plain text": {apierrors.NewGenericServerResponse(http.StatusNotFound, "get", widgets, "web", "404 page not found", 0, true), false},
	} {
		if got := IsGone(tc.err, "widgets", "web"); got != tc.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestDescribeLeavesOutWhatDiffersAtEachTry(t *testing.T) {
	request := func(err error) error { return &url.Error{Op: "Get", URL: "/api?timeoutSeconds=517", Err: err} }
	network := func(err error) error {
		return request(&net.OpError{Op: "read", Source: &net.TCPAddr{Port: 50123}, Err: err})
	}
	expired := x509.CertificateInvalidError{Reason: x509.Expired, Detail: "current time 2026-01-01T00:00:07Z is after 2026-01-01T00:00:00Z"}
	for want, err := range map[string]error{
		"denied":                  errors.New("denied"),
		"EOF":                     request(io.EOF),
		"no answer in time":       request(context.DeadlineExceeded),
		"connection reset":        network(errors.New("connection reset")),
		"lookup eu: no such host": network(&net.DNSError{Name: "eu", Server: "127.0.0.1:53", Err: "no such host", IsNotFound: true}),
		"lookup eu: the name server does not answer":               network(&net.DNSError{Name: "eu", Err: "read udp 127.0.0.1:50123->127.0.0.1:53: i/o timeout"}),
		"the server's certificate has expired or is not valid yet": request(&tls.CertificateVerificationError{Err: expired}),
	} {
		if got := Describe(err); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFreshGivesNoAnswerOlderThanTheCall(t *testing.T) {
	var fresh Fresh[int64]
	var version atomic.Int64
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for range 500 {
				written := version.Add(1)
				if got, err := fresh.Get(func() (int64, error) { return version.Load(), nil }); err != nil || got < written {
					t.Errorf("read %d, %v after writing %d", got, err, written)
				}
			}
		})
	}
	callers.Wait()
}

func TestFreshSharesAReadThatBeganAfterTheCall(t *testing.T) {
	fresh := Fresh[int]{began: time.Now().Add(time.Hour), value: 1, err: io.EOF}
	if got, err := fresh.Get(func() (int, error) { return 2, nil }); got != 1 || !errors.Is(err, io.EOF) {
		t.Errorf("got %d, %v", got, err)
	}
}
