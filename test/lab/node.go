package lab

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// Node stands in for a kubelet's port. A container's log is its Pod's name, and a command prints its
// arguments and then its standard input.
type Node struct{ *httptest.Server }

// NewNode starts one.
func NewNode() Node {
	mux := http.NewServeMux()
	mux.HandleFunc("/containerLogs/{namespace}/{pod}/{container}", func(w http.ResponseWriter, req *http.Request) {
		_, _ = io.WriteString(w, "the log of "+req.PathValue("pod")+"\n")
	})
	mux.HandleFunc("/exec/", serveExec)
	return Node{httptest.NewTLSServer(mux)}
}

// Status leads an API server to the node.
func (n Node) Status() corev1.NodeStatus {
	return corev1.NodeStatus{
		Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: loopback}},
		DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(n.Listener.Addr().(*net.TCPAddr).Port)}},
	}
}

func serveExec(w http.ResponseWriter, req *http.Request) {
	if _, err := httpstream.Handshake(req, w, []string{remotecommand.StreamProtocolV4Name}); err != nil {
		return
	}
	query := req.URL.Query()
	expected := 1 + len(query[corev1.ExecStdinParam]) + len(query[corev1.ExecStdoutParam]) + len(query[corev1.ExecStderrParam])
	opened := make(chan httpstream.Stream, expected)
	conn := spdy.NewResponseUpgrader().UpgradeResponse(w, req, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() {
			<-replied
			opened <- stream
		}()
		return nil
	})
	if conn == nil {
		return
	}
	defer conn.Close()
	streams := map[string]httpstream.Stream{}
	for range expected {
		select {
		case stream := <-opened:
			streams[stream.Headers().Get(corev1.StreamType)] = stream
		case <-conn.CloseChan():
			return
		}
	}
	_, _ = io.WriteString(streams[corev1.StreamTypeStdout], strings.Join(query[corev1.ExecCommandParam], " ")+"\n")
	if stdin, ok := streams[corev1.StreamTypeStdin]; ok {
		_, _ = io.Copy(streams[corev1.StreamTypeStdout], stdin)
	}
	_, _ = io.WriteString(streams[corev1.StreamTypeError], `{"status":"Success"}`)
	for _, stream := range streams {
		_ = stream.Close()
	}
	<-conn.CloseChan() // closing first could cut the output short
}
