//go:build chaos

package chaos

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	. "github.com/onsi/gomega"
)

// etcd calls the JSON gateway of the one etcd that the targets share.
func (w *world) etcd(ctx context.Context, path string, request map[string]any) *http.Response {
	body := bytes.NewReader(must(json.Marshal(request)))
	return must(http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, http.MethodPost, w.servers.Etcd+"/v3/"+path, body))))
}

func (w *world) revision() int64 {
	resp := w.etcd(w.t.Context(), "kv/range", map[string]any{"key": []byte{0}})
	defer resp.Body.Close()
	var answer struct {
		Header struct {
			Revision int64 `json:",string"`
		}
	}
	w.Expect(json.NewDecoder(resp.Body).Decode(&answer)).To(Succeed())
	return answer.Header.Revision
}

// compact is refused only if nothing has been written since the last time.
func (w *world) compact() {
	resp := w.etcd(w.t.Context(), "kv/compaction", map[string]any{"revision": w.revision()})
	defer resp.Body.Close()
}

// etcdEvent is one write or deletion.
type etcdEvent struct {
	Type string
	KV   struct {
		Key, Value     []byte
		CreateRevision int64 `json:"create_revision,string"`
	}
}

// watchEtcd hands on every event after a revision, and returns when it cannot go on.
func (w *world) watchEtcd(ctx context.Context, after int64, handle func(etcdEvent)) {
	resp := w.etcd(ctx, "watch", map[string]any{"create_request": map[string]any{"key": []byte{0}, "range_end": []byte{0}, "start_revision": after + 1}})
	defer resp.Body.Close()
	for stream := json.NewDecoder(resp.Body); ; {
		var message struct {
			Result struct {
				Canceled bool
				Events   []etcdEvent
			}
		}
		if stream.Decode(&message) != nil || message.Result.Canceled {
			return
		}
		for _, event := range message.Result.Events {
			handle(event)
		}
	}
}
