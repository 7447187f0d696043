package git

import (
	"context"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"syncset.dev/syncset/internal/core/problem"
)

// maxListing bounds what a server may say other than a pack.
const maxListing = 64 << 20

// stallTimeout is how long a connection may carry nothing. A transfer that moves may take any time.
var stallTimeout = 2 * time.Minute

// channel carries requests to one service of a server. A response's body lasts until the next request, or close.
type channel interface {
	http.RoundTripper
	close()
}

// link lies between go-git and a channel. It keeps the first failure, of which go-git often passes on only the text.
type link struct {
	channel
	body   io.Reader
	failed atomic.Pointer[error]
}

func (l *link) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.channel.RoundTrip(request)
	if err != nil {
		return nil, l.note(err)
	}
	limit := int64(maxListing)
	if strings.HasSuffix(request.URL.Path, transport.UploadPackServiceName) {
		limit = math.MaxInt64
	}
	l.body, response.Body = io.LimitReader(response.Body, limit), io.NopCloser(l)
	return response, nil
}

// Read reads the latest response.
func (l *link) Read(p []byte) (int, error) {
	n, err := l.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		_ = l.note(err)
	}
	return n, err
}

func (l *link) note(err error) error {
	l.failed.CompareAndSwap(nil, &err)
	return err
}

// cause returns the failure that led to err.
func (l *link) cause(err error) error {
	if first := l.failed.Load(); first != nil && err != nil {
		return *first
	}
	return err
}

func (l *link) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: stallTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &watchedConn{Conn: conn, link: l, timeout: stallTimeout}, nil
}

// watchedConn fails once nothing has moved in either direction for timeout.
type watchedConn struct {
	net.Conn
	link    *link
	timeout time.Duration
}

func (c *watchedConn) Read(p []byte) (int, error)  { return c.watch(c.Conn.Read, p) }
func (c *watchedConn) Write(p []byte) (int, error) { return c.watch(c.Conn.Write, p) }

func (c *watchedConn) watch(transfer func([]byte) (int, error), p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // fails only if the transfer will
	n, err := transfer(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		_ = c.link.note(problem.New(ReasonRemoteUnreachable, "the connection stalled for %s", c.timeout).WithHint("check the network and the server's load"))
	}
	return n, err
}
