package target

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"time"
)

// longestRetryAfter bounds what one 429 adds to a probe. client-go gives up after ten retries.
const longestRetryAfter = time.Minute

type timerKey struct{}

// patiently gives ask probeTimeout, and on top of that the time for which a 429 tells it to wait. A server
// that sheds load does answer. To take it for dead would fail its copies over, and cost it a list of each kind.
func patiently[T any](ctx context.Context, ask func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(probeTimeout, func() { cancel(context.DeadlineExceeded) })
	defer timer.Stop()
	answer, err := ask(context.WithValue(ctx, timerKey{}, timer))
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	return answer, err
}

// patientTransport tells patiently of the 429s, which client-go waits out in silence.
type patientTransport struct{ next http.RoundTripper }

func (t patientTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t patientTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if timer, ok := request.Context().Value(timerKey{}).(*time.Timer); ok && err == nil && response.StatusCode == http.StatusTooManyRequests {
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
		timer.Reset(min(time.Duration(seconds)*time.Second, longestRetryAfter) + probeTimeout)
	}
	return response, err
}
