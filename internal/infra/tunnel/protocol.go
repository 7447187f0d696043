// Package tunnel reaches a cluster through an agent that dials out.
//
// The agent opens a WebSocket over TLS to the controller's Gateway, and signs a challenge with its key. From then on
// yamux runs over that. Each stream is one HTTP/1.1 connection to the agent, which forwards to its own API server.
package tunnel

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"
)

const (
	// protocol changes only if an agent and a gateway would not understand each other.
	protocol = 1

	handshakeTimeout = 10 * time.Second
	maxHandshakeSize = 4 << 10
	// A dead link is noticed within pingInterval and pingTimeout together.
	pingInterval, pingTimeout = 10 * time.Second, 15 * time.Second
	// window is what a stream may have in flight, and so what one that nobody reads holds. It carries 20 MiB/s over 50 ms.
	window = 1 << 20
)

// Address names the SyncTarget that an agent speaks for.
type Address struct {
	Hub    string `json:"hub"`
	Target string `json:"target"`
}

// The handshake is these three messages, in turn.
type (
	challenge struct {
		Nonce string `json:"nonce"`
	}
	hello struct {
		Address
		Protocol  int               `json:"protocol"`
		Version   string            `json:"version"`
		Key       ed25519.PublicKey `json:"key"`
		Signature []byte            `json:"signature"`
		// Token counts only if the hub does not know the key yet.
		Token string `json:"token"`
	}
	verdict struct {
		// Refusal is empty if the agent is admitted.
		Refusal string `json:"refusal,omitempty"`
		// Passing is true if another try may soon work, as one that reaches another replica.
		Passing bool `json:"passing,omitempty"`
	}
)

func (v verdict) Error() string { return v.Refusal }

func (c challenge) signed(a Address) []byte {
	return fmt.Appendf(nil, "syncset agent %q %q %q", c.Nonce, a.Hub, a.Target)
}

// link is a WebSocket as a stream of bytes.
type link struct {
	net.Conn
	socket *websocket.Conn
	// heard is when it last carried something from the other end, in seconds since 1970.
	heard atomic.Int64
	// broken is true if a read failed before this end closed it.
	broken, closed atomic.Bool
	// onClose, if set, is told of the first Close.
	onClose func()
}

func newLink(ctx context.Context, socket *websocket.Conn) *link {
	l := &link{Conn: websocket.NetConn(ctx, socket, websocket.MessageBinary), socket: socket}
	l.heard.Store(time.Now().Unix())
	return l
}

func (l *link) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	if err == nil {
		l.heard.Store(time.Now().Unix())
	} else if !l.closed.Load() {
		l.broken.Store(true)
	}
	return n, err
}

// Close does not wait for the other end, which may be gone.
func (l *link) Close() error {
	if !l.closed.Swap(true) && l.onClose != nil {
		l.onClose()
	}
	return l.socket.CloseNow()
}

// ending says why the link has ended, unless this end chose that.
func (l *link) ending() string {
	if l.broken.Load() {
		return "the connection was closed"
	}
	return "the connection went silent"
}

func muxConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.KeepAliveInterval, config.ConnectionWriteTimeout, config.MaxStreamWindowSize = pingInterval, pingTimeout, window
	config.AcceptBacklog = 64 // how many streams may be opened in one round trip
	config.StreamCloseTimeout, config.LogOutput = time.Minute, io.Discard
	return config
}

// stream is a yamux stream whose Close also ends a Read, as that of any other connection does.
type stream struct{ net.Conn }

func (s stream) Close() error {
	_ = s.SetReadDeadline(time.Now()) // it never fails
	return s.Conn.Close()
}
