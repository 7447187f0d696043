// Package sharded checks `syncset run --export` on two kcp shards behind kcp-front-proxy.
// It is outside the default run:
//
//	make test-sharded
package sharded
