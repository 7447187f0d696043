package cli

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"syncset.dev/syncset/internal/infra/tenant"
)

// knownShards is the flag --shard-address of a command that reads tenants. A hub's owner can write
// any URL into an endpoint slice, so the user must know an address before it gets their credentials.
type knownShards []string

func (k *knownShards) register(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar((*[]string)(k), "shard-address", nil, "The shards besides the hub's address that may get your credentials, to read tenants")
}

func (k *knownShards) trust(hubURL string) *shardTrust {
	own, _, _ := strings.Cut(hubURL, "/clusters/")
	return &shardTrust{addresses: append([]string{own}, *k...)}
}

type shardTrust struct {
	addresses []string
	refused   atomic.Pointer[string]
}

func (t *shardTrust) allows(url string) bool {
	address, _, ok := tenant.ParseURL(url)
	if ok && !slices.Contains(t.addresses, address) {
		t.refused.Store(&address)
		return false
	}
	return ok
}

// explain puts a hint in the place of an error that a refusal has caused.
func (t *shardTrust) explain(err error) error {
	if address := t.refused.Load(); address != nil && err != nil {
		return fmt.Errorf("tenants are served at %s; if that is one of your kcp's shards, pass it as --shard-address", *address)
	}
	return err
}
