package git

import (
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

// SetStallTimeout holds until the test ends.
func SetStallTimeout(t testing.TB, timeout time.Duration) {
	before := stallTimeout
	t.Cleanup(func() { stallTimeout = before })
	stallTimeout = timeout
}

func TestASlowTransferMayTakeAnyTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		go func() {
			defer theirs.Close()
			for range 100 {
				<-time.After(stallTimeout - time.Second)
				_, _ = theirs.Write([]byte{0})
			}
		}()
		NewWithT(t).Expect(io.ReadAll(&watchedConn{Conn: ours, link: &link{}, timeout: stallTimeout})).To(HaveLen(100))
	})
}

func TestFormsOfRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"0": 0, "90": 90 * time.Second, "Mon, 01 Jan 2001 00:05:00 GMT": 5 * time.Minute,
		"": time.Minute, "soon": time.Minute, "-1": time.Minute, "99999999999999": time.Hour,
	} {
		response := &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {header}, "Date": {"Mon, 01 Jan 2001 00:00:00 GMT"}}}
		NewWithT(t).Expect(retryAt(response, now).Sub(now)).To(Equal(want), header)
	}
}
