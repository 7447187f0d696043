package tenant

import (
	"context"
	"regexp"
)

type trustKey struct{}

// WithTrust sets the Trust of every Directory that is made with the returned context, also of those
// inside a coordinator.
func WithTrust(ctx context.Context, trust func(url string) bool) context.Context {
	return context.WithValue(ctx, trustKey{}, trust)
}

func trustIn(ctx context.Context) func(url string) bool {
	trust, _ := ctx.Value(trustKey{}).(func(string) bool)
	return trust
}

var shardURL = regexp.MustCompile(`^(.+?)/services/apiexport/([a-z0-9-]+)/[a-z0-9][a-z0-9.-]*/clusters/\*$`)

// ParseURL splits a URL that Trust is asked about into the shard's address and the id of the export's
// workspace. It accepts only the very form that kcp writes, which no server can read in another way.
func ParseURL(url string) (address, workspace string, ok bool) {
	parts := shardURL.FindStringSubmatch(url)
	if parts == nil {
		return "", "", false
	}
	return parts[1], parts[2], true
}
