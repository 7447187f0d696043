package tunnel

import (
	"crypto/ed25519"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket/wsjson"
	"github.com/hashicorp/yamux"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

// rig is a gateway with one port, whose agent has joined already.
type rig struct {
	*WithT
	t       *testing.T
	gateway *Gateway
	port    *Port
	join    Join
	key     ed25519.PrivateKey
	running sync.WaitGroup
}

func newRig(t *testing.T) *rig { return newRigWith(t, "127.0.0.1", "") }

// newRigWith listens on loopback, whatever its host is called.
func newRigWith(t *testing.T, host, certDir string) *rig {
	r, hub := &rig{WithT: NewWithT(t), t: t}, fake.NewClientBuilder().Build()
	t.Cleanup(r.running.Wait)
	r.SetDefaultEventuallyTimeout(time.Minute)
	var err error
	r.gateway, err = NewGateway(Options{BindAddress: "127.0.0.1:0", URL: "https://" + host, CertDir: certDir}, hub)
	r.Expect(err).NotTo(HaveOccurred())
	r.gateway.options.URL += strings.TrimPrefix(r.gateway.lobby.Addr().String(), "127.0.0.1")
	r.running.Go(func() { _ = r.gateway.Start(t.Context()) })
	r.Expect(r.gateway.Publish(t.Context(), hub, "hub")).To(Succeed())
	entrance := ownSecret(EntranceSecret)
	r.Expect(hub.Get(t.Context(), client.ObjectKeyFromObject(entrance), entrance)).To(Succeed())

	secret := &corev1.Secret{}
	r.join, r.key = Invite(secret, EntranceIn(entrance), "edge", time.Now()), ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	r.port = r.gateway.Open(t.Context(), Address{"hub", "edge"}, hub, func() {})
	r.port.Follow(&corev1.Secret{Data: map[string][]byte{keyPublic: r.key.Public().(ed25519.PublicKey)}})
	return r
}

// connect runs an agent for a server, and returns a client whose requests go through it.
func (r *rig) connect(server http.HandlerFunc) (get func(url string, header http.Header) *http.Response, lost <-chan struct{}) {
	api := httptest.NewTLSServer(server)
	r.t.Cleanup(api.Close)
	agent := &Agent{
		Join: func() (Join, error) { return r.join, nil }, keys: []ed25519.PrivateKey{r.key}, keysOf: r.join.ID(),
		Cluster: &rest.Config{Host: api.URL + "/clusters/edge", BearerToken: "own", TLSClientConfig: rest.TLSClientConfig{Insecure: true}},
	}
	r.running.Go(func() { _ = agent.Run(r.t.Context()) })
	cfg, lost, err := r.port.Connect(r.t.Context())
	r.Expect(err).NotTo(HaveOccurred())
	through, err := rest.HTTPClientFor(cfg)
	r.Expect(err).NotTo(HaveOccurred())
	return func(url string, header http.Header) *http.Response {
		request, err := http.NewRequestWithContext(r.t.Context(), http.MethodGet, url, http.NoBody)
		r.Expect(err).NotTo(HaveOccurred())
		request.Header = header
		response, err := through.Do(request)
		r.Expect(err).NotTo(HaveOccurred())
		r.t.Cleanup(func() { response.Body.Close() })
		return response
	}, lost
}

//nolint:bodyclose // get does that
func TestAnAgentForwardsOnlyToItsOwnServerAsItself(t *testing.T) {
	r := newRig(t)
	get, _ := r.connect(func(w http.ResponseWriter, req *http.Request) {
		fmt.Fprint(w, req.URL, " ", req.Header["Authorization"], req.Header["X-Remote-User"])
	})

	r.Expect(get("http://elsewhere.invalid/api?limit=1", http.Header{"Authorization": {"Bearer other"}, "X-Remote-User": {"root"}})).
		To(HaveHTTPBody("/clusters/edge/api?limit=1 [Bearer own] []"))
	for _, path := range []string{"/../other/api", "/api/%2e%2e/%2E%2E/other"} {
		r.Expect(get("http://agent.invalid"+path, http.Header{})).To(HaveHTTPStatus(http.StatusBadRequest))
	}
	for _, name := range []string{"Impersonate-User", "impersonate-group", "Impersonate-Extra-Scopes"} {
		r.Expect(get("http://agent.invalid/api", http.Header{name: {"alice"}})).To(HaveHTTPStatus(http.StatusForbidden))
	}
}

//nolint:bodyclose // get does that
func TestAWatchThatNobodyReadsStallsNoOtherStream(t *testing.T) {
	r, full := newRig(t), make(chan struct{})
	get, _ := r.connect(func(w http.ResponseWriter, req *http.Request) {
		for sent := 0; req.URL.Query().Has("watch") && req.Context().Err() == nil; sent++ {
			if _, _ = w.Write(make([]byte, 1<<10)); sent == window>>10 {
				close(full)
			}
		}
		fmt.Fprint(w, "answer")
	})
	get("http://agent.invalid/api?watch", http.Header{})
	r.Eventually(full).Should(BeClosed())

	for range 100 {
		r.Expect(get("http://agent.invalid/api", http.Header{})).To(HaveHTTPBody("answer"))
	}
}

//nolint:bodyclose // it sends no request
func TestATunnelEndsWithItsKey(t *testing.T) {
	r := newRig(t)
	_, lost := r.connect(http.NotFound)

	r.port.Follow(nil)

	r.Eventually(lost).Should(BeClosed())
	r.Expect(r.port.Presence()).To(And(HaveField("Connected", false), HaveField("Why", "its key was revoked")))
}

func TestAHandshakeMustProveTheKeyForThisCall(t *testing.T) {
	r := newRig(t)
	address := Address{"hub", "edge"}
	for want, spoil := range map[string]func(*hello){
		"":                  func(*hello) {},
		"speaks protocol 2": func(h *hello) { h.Protocol = 2 },
		"knows neither":     func(h *hello) { h.Signature = ed25519.Sign(r.key, challenge{"earlier"}.signed(address)) },
		"knows neither ":    func(h *hello) { h.Key = h.Key[:3] },
	} {
		socket, err := dial(t.Context(), r.join.Entrance)
		r.Expect(err).NotTo(HaveOccurred())
		var asked challenge
		var answer verdict
		r.Expect(wsjson.Read(t.Context(), socket, &asked)).To(Succeed())
		said := hello{Address: address, Protocol: protocol, Key: r.key.Public().(ed25519.PublicKey), Signature: ed25519.Sign(r.key, asked.signed(address))}
		spoil(&said)
		r.Expect(wsjson.Write(t.Context(), socket, said)).To(Succeed())
		r.Expect(wsjson.Read(t.Context(), socket, &answer)).To(Succeed())
		if want == "" {
			r.Expect(answer.Refusal).To(BeEmpty())
		}
		r.Expect(answer.Refusal).To(ContainSubstring(want))
		r.Expect(socket.CloseNow()).To(Succeed())
	}
}

func TestAJoinThatStaysRefusedLeavesTheEarlierKey(t *testing.T) {
	r := newRig(t)
	_, fresh, err := ed25519.GenerateKey(nil)
	r.Expect(err).NotTo(HaveOccurred())
	agent := &Agent{keys: []ed25519.PrivateKey{fresh, r.key}, keysOf: r.join.ID()}

	for range 2 {
		r.Expect(agent.call(t.Context(), r.join)).Error().To(MatchError(errStranger))
	}
	socket, err := agent.call(t.Context(), r.join)

	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(socket.CloseNow()).To(Succeed())
}

func TestAConnectedAgentTakesUpANewJoinAndKeepsItsKeyWhereItIsTold(t *testing.T) {
	r := newRig(t)
	var asked atomic.Pointer[string]
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		asked.Store(&req.URL.Path)
		http.Error(w, "denied", http.StatusForbidden)
	}))
	t.Cleanup(api.Close)
	var join atomic.Pointer[Join]
	join.Store(&r.join)
	agent := &Agent{
		Join: func() (Join, error) { return *join.Load(), nil }, keys: []ed25519.PrivateKey{r.key}, keysOf: r.join.ID(),
		Cluster: &rest.Config{Host: api.URL}, Namespace: "agents", KeySecret: "named",
	}
	r.running.Go(func() { _ = agent.Run(t.Context()) })
	_, lost, err := r.port.Connect(t.Context())
	r.Expect(err).NotTo(HaveOccurred())

	join.Store(new(Invite(&corev1.Secret{}, r.join.Entrance, "edge", time.Now())))

	r.Eventually(lost).Should(BeClosed())
	r.Eventually(asked.Load).Should(HaveValue(Equal("/api/v1/namespaces/agents/secrets/named")))
}

func TestAnAgentTrustsOnlyTheAuthorityOfItsJoinFile(t *testing.T) {
	r, other := newRig(t), newRig(t)
	r.join.CA = other.join.CA
	r.Expect(dial(t.Context(), r.join.Entrance)).Error().To(MatchError(ContainSubstring("unknown authority")))
}

//nolint:bodyclose // it sends no request
func TestSilentCallersKeepNoAgentOut(t *testing.T) {
	r := newRig(t)
	var callers []net.Conn
	for range maxStrangers {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", r.gateway.lobby.Addr().String())
		r.Expect(err).NotTo(HaveOccurred())
		defer conn.Close()
		callers = append(callers, conn)
	}

	r.connect(http.NotFound)

	r.Expect(callers[0].Read(make([]byte, 1))).Error().To(MatchError(io.EOF))
}

func TestASilentCallerIsClosedInTime(t *testing.T) {
	g := NewWithT(t)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	caller, err := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
	g.Expect(err).NotTo(HaveOccurred())
	defer caller.Close()

	g.Expect((&lobby{Listener: listener, timeout: time.Millisecond}).Accept()).NotTo(BeNil())

	g.Expect(caller.Read(make([]byte, 1))).Error().To(MatchError(io.EOF))
}

func TestAnOversizedGreetingIsNotRead(t *testing.T) {
	r := newRig(t)
	socket, err := dial(t.Context(), r.join.Entrance)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(wsjson.Read(t.Context(), socket, &challenge{})).To(Succeed())

	r.Expect(wsjson.Write(t.Context(), socket, hello{Version: strings.Repeat("x", maxHandshakeSize)})).To(Succeed())

	r.Expect(wsjson.Read(t.Context(), socket, &verdict{})).To(MatchError(ContainSubstring("MessageTooBig")))
}

// yamux keeps its timers in a pool, so a fake clock cannot be used. The times are made shorter instead.
func TestADeadLinkIsNoticedWithinThirtySeconds(t *testing.T) {
	g, config := NewWithT(t), muxConfig()
	g.Expect(config.KeepAliveInterval + config.ConnectionWriteTimeout).To(BeNumerically("<", 30*time.Second))
	config.KeepAliveInterval /= 1000
	config.ConnectionWriteTimeout /= 1000
	ours, theirs := net.Pipe()
	go func() { _, _ = io.Copy(io.Discard, theirs) }() // until ours is closed

	session, err := yamux.Client(ours, config)

	g.Expect(err).NotTo(HaveOccurred())
	g.Eventually(session.CloseChan(), time.Minute).Should(BeClosed())
}

func TestEachReplicaGetsItsTurn(t *testing.T) {
	r := newRig(t)
	agent := &Agent{}
	for range 3 {
		socket, err := agent.greet(t.Context(), r.join, r.key)
		r.Expect(err).NotTo(HaveOccurred())
		defer newLink(t.Context(), socket).Close()
	}
	r.Expect(r.port.await(t.Context(), func() bool { return len(r.port.tunnels) == 3 })).To(Succeed())

	tried := map[<-chan struct{}]int{}
	for range 6 {
		_, lost, err := r.port.Connect(t.Context())
		r.Expect(err).NotTo(HaveOccurred())
		tried[lost]++
	}

	r.Expect(tried).To(And(HaveLen(3), HaveEach(2)))
}

func TestAJoinFileAsPeopleSaveIt(t *testing.T) {
	g, join := NewWithT(t), newRig(t).join
	file := string(join.File())
	for _, saved := range []string{file, "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"), "\n" + strings.TrimSpace(file)} {
		g.Expect(ParseJoin([]byte(saved))).To(Equal(join))
	}
	g.Expect(ParseJoin([]byte(file[:len(file)/2]))).Error().To(MatchError(ContainSubstring("not a whole join file")))
}
