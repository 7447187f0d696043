package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// Snapshot is a copy of the data of a lab's etcd. It has the state of all its clusters.
type Snapshot struct {
	lab        *Lab
	data, copy string
}

// Snapshot copies etcd's data directory. etcd is down meanwhile, so the lab must be the caller's alone.
func (l *Lab) Snapshot(ctx context.Context) (*Snapshot, error) {
	etcd := l.server("etcd")
	data, _ := filepath.Glob(filepath.Join(l.Dir, "etcd-data-*")) // the pattern is well formed
	if etcd == nil || len(data) != 1 {
		return nil, errors.New("this process has started no etcd")
	}
	dir, err := l.dataDir("snapshot")
	if err != nil {
		return nil, err
	}
	etcd.kill()
	return &Snapshot{lab: l, data: data[0], copy: dir}, errors.Join(os.CopyFS(dir, os.DirFS(data[0])), etcd.launch(ctx))
}

// Restore stops the API servers, gives etcd the older data, and starts them again. Resource versions then run
// backwards, unless bump takes the revision past what it was, as `etcdutl snapshot restore --bump-revision` does.
func (s *Snapshot) Restore(ctx context.Context, bump bool) error {
	l, etcd := s.lab, s.lab.server("etcd")
	for name := range l.Clusters {
		l.server(name + "-apiserver").kill()
	}
	reached, err := l.advanceRevision(ctx)
	if err != nil {
		return err
	}
	etcd.kill()
	if err := errors.Join(os.RemoveAll(s.data), os.CopyFS(s.data, os.DirFS(s.copy)), etcd.launch(ctx)); err != nil {
		return err
	}
	for revision := int64(0); bump && revision <= reached; {
		if revision, err = l.advanceRevision(ctx); err != nil {
			return err
		}
	}
	for name := range l.Clusters {
		if err := l.Restart(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// advanceRevision writes a key that is no cluster's, and returns etcd's new revision.
func (l *Lab) advanceRevision(ctx context.Context) (int64, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, l.Etcd+"/v3/kv/put", strings.NewReader(`{"key": "AQ=="}`))
	if err != nil {
		return 0, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("writing to etcd: %s", resp.Status)
	}
	var answer struct {
		Header struct {
			Revision int64 `json:",string"`
		}
	}
	err = json.NewDecoder(resp.Body).Decode(&answer)
	return answer.Header.Revision, err
}
