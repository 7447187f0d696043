package tenant

import (
	"context"
	"regexp"
)

type trustKey struct{}

// WithTrust limits the URLs to which a Directory that is made with the returned context sends the
// provider's credentials, also one inside a coordinator. The default is any URL.
func WithTrust(ctx context.Context, trust func(url string) bool) context.Context {
	return context.WithValue(ctx, trustKey{}, trust)
}

func trustIn(ctx context.Context) func(url string) bool {
	if trust, _ := ctx.Value(trustKey{}).(func(string) bool); trust != nil {
		return trust
	}
	return func(string) bool { return true }
}

var shardURL = regexp.MustCompile(`^(.+?)/services/apiexport/([a-z0-9-]+)/[a-z0-9][a-z0-9.-]*/clusters/\*$`)

// ParseURL splits a URL that is up for trust into the shard's address and the id of the export's
// workspace. It accepts only the very form that kcp writes, which no server can read in another way.
func ParseURL(url string) (address, workspace string, ok bool) {
	parts := shardURL.FindStringSubmatch(url)
	if parts == nil {
		return "", "", false
	}
	return parts[1], parts[2], true
}
