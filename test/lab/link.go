package lab

import (
	"net"
	"sync"
	"time"
)

// Link is a TCP proxy in front of an endpoint, which can break as a network does.
type Link struct {
	// Endpoint reaches the server through the link.
	Endpoint

	listener net.Listener

	mu      sync.Mutex
	changed *sync.Cond
	// upstreams take turns.
	upstreams []string
	conns     map[net.Conn]struct{}
	cut       bool
	stalled   bool
	delay     time.Duration
}

// NewLink starts a working link to an endpoint.
func NewLink(to Endpoint) (*Link, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return nil, err
	}
	e, origin, err := to.at(listener.Addr().String())
	if err != nil {
		listener.Close()
		return nil, err
	}
	l := &Link{Endpoint: e, upstreams: []string{origin.Host}, listener: listener, conns: map[net.Conn]struct{}{}}
	l.changed = sync.NewCond(&l.mu)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go l.serve(conn)
		}
	}()
	return l, nil
}

// Balance spreads new connections over one more address, as a Service does.
func (l *Link) Balance(address string) {
	l.update(func() { l.upstreams = append(l.upstreams, address) })
}

// Cut closes every connection, and each new one at once. The port stays ours, so that nothing else
// can come to answer on it.
func (l *Link) Cut() {
	l.update(func() {
		l.cut, l.stalled = true, false
		for conn := range l.conns {
			conn.Close()
		}
	})
}

// Stall keeps connections open and accepts new ones, but passes nothing on until Restore.
func (l *Link) Stall() { l.update(func() { l.cut, l.stalled = false, true }) }

// Delay makes everything arrive later by d, in each direction, without limiting throughput.
func (l *Link) Delay(d time.Duration) { l.update(func() { l.delay = d }) }

// Restore undoes Cut, Stall and Delay.
func (l *Link) Restore() { l.update(func() { l.cut, l.stalled, l.delay = false, false, 0 }) }

// Close ends the link for good.
func (l *Link) Close() {
	l.listener.Close()
	l.Cut()
}

func (l *Link) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	l.changed.Broadcast()
}

func (l *Link) serve(client net.Conn) {
	defer client.Close()
	var upstream string
	l.update(func() { upstream, l.upstreams = l.upstreams[0], append(l.upstreams[1:], l.upstreams[0]) })
	server, err := net.Dial("tcp", upstream)
	if err != nil {
		return
	}
	defer server.Close()

	var cut bool
	l.update(func() { cut, l.conns[client], l.conns[server] = l.cut, struct{}{}, struct{}{} })
	defer l.update(func() {
		delete(l.conns, client)
		delete(l.conns, server)
	})
	if !cut {
		go l.pipe(server, client)
		l.pipe(client, server)
	}
}

// packet is data on its way.
type packet struct {
	data []byte
	due  time.Time
}

// pipe reads ahead of what it writes, so that delays overlap as they do on a wire.
func (l *Link) pipe(to, from net.Conn) {
	wire := make(chan packet, 1024)
	go func() {
		defer close(wire)
		buffer := make([]byte, 32<<10)
		for {
			n, err := from.Read(buffer)
			if n > 0 {
				l.mu.Lock()
				due := time.Now().Add(l.delay)
				l.mu.Unlock()
				wire <- packet{data: append([]byte(nil), buffer[:n]...), due: due}
			}
			if err != nil {
				return
			}
		}
	}()

	defer to.Close()
	for p := range wire {
		time.Sleep(time.Until(p.due))
		l.awaitFlow()
		if _, err := to.Write(p.data); err != nil {
			from.Close() // ends the reader, and with it this loop
		}
	}
	l.awaitFlow()
}

func (l *Link) awaitFlow() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.stalled {
		l.changed.Wait()
	}
}
