// Package fence keeps a process from writing once it may no longer lead.
//
// To cancel its work is not enough: when a paused process wakes, its workers run before anything
// has noticed how late it is. So the fence travels in the context, and each write asks it.
package fence

import (
	"context"
	"net/http"
)

// Fence returns nil if a write may be sent now. It waits while that is in doubt.
type Fence func(context.Context) error

type key struct{}

// With puts the writes of ctx behind f, instead of any fence that ctx has.
func With(ctx context.Context, f Fence) context.Context { return context.WithValue(ctx, key{}, f) }

// Of returns the fence of ctx, or one that is always open.
func Of(ctx context.Context) Fence {
	if f, ok := ctx.Value(key{}).(Fence); ok {
		return f
	}
	return func(context.Context) error { return nil }
}

// Pass is to be called just before a write, which may be sent only if it returns nil.
func Pass(ctx context.Context) error { return Of(ctx)(ctx) }

// Transport has each request that is not a read pass the fence of its context.
func Transport(next http.RoundTripper) http.RoundTripper { return transport{next} }

type transport struct{ next http.RoundTripper }

func (t transport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet && request.Method != http.MethodHead {
		if err := Pass(request.Context()); err != nil {
			if request.Body != nil {
				_ = request.Body.Close() // a RoundTripper must, also when it fails
			}
			return nil, err
		}
	}
	return t.next.RoundTrip(request)
}
